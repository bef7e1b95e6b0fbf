# An edit that waits for a pool's start is not forgotten when that pool fails.
story 18755 rancher
take-over a then 1m0s
power a work stopped yes then 1m0s
fail a work InternalOperationError 1 then 1m0s
edit-mode a work System then 1m0s
portal-upgrade a work then 1m0s
set a add-range yes then 1m0s
