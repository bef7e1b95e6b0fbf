# A harmless write does not resume an upgrade that has failed since it was planned.
story 10197 plain
take-over a then 1m0s
fail a work InternalOperationError 4 then 1m0s
edit-version a all 1.32.7 then 2s
defaults a window then 1m0s
edit-version a all 1.33.2 then 1m0s
edit-autoscaling a work 3 then 0s
portal-upgrade a work then 1m0s
