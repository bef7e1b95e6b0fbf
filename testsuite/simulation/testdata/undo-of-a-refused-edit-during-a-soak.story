# During a replacement, undo takes back an edit that was refused for another reason.
story 800279 rancher
take-over a then 1m0s
replace-pool a work version 1h yes then 1m0s
portal-upgrade a control-plane then 1m0s
portal-upgrade a control-plane then 1m0s
fail a any InternalOperationError 1 then 1m0s
renew a certificates yes then 5ms
refresh a then 1s
edit-version a all 1.32.7 then 1m0s
