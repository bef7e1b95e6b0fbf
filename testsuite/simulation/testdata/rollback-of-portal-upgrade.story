# A rollback after an upgrade in the portal needs no edit, and a rollout does not count the image that it withdraws.
story 243278 plain
create a then 1m0s
defaults a window then 1m0s
portal-upgrade a control-plane then 1m0s
portal-upgrade a work then 1m0s
new-image a then 1m0s
start-rollout a image approval then 1m0s
roll-back a work yes then 1m0s
