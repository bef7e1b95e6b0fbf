# The undo of a rollout leaves a pool that somebody has upgraded further since.
story 409882 rancher
take-over a then 1m0s
take-over b then 1m0s
start-rollout b version:1.32.7 plain then 1m0s
edit-version b control-plane 1.33.2 then 1m0s
portal-upgrade b work then 1m0s
undo-rollout a then 1m0s
