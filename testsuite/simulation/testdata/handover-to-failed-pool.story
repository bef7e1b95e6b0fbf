# A stand-in is not deleted ahead of the repair of the pool that must take its load.
story 217788 rancher
take-over a then 1m0s
fail a any UpgradeFailed 4 then 1m0s
edit-version a work 1.32.7 then 1m0s
start-rollout a count:work:1 plain then 1m0s
apply-old-file a 1 then 1m0s
edit-size a work Standard_D4s_v5 then 1m0s
retry a yes then 1m0s
portal-add-pool a then 1m0s
hang a then 1m0s
undo-rollout a then 1m0s
apply-old-file a 4 then 1m0s
