# The printed undo raises no version of a pool that it lists again.
story 459 rancher
take-over a then 1m0s
set a version:1.32 yes then 1m0s
fail a any UpgradeFailed 4 then 1m0s
roll-back a sys yes then 1m0s
drop-pool a sys then 1m0s
