# A pool whose deletion has failed cannot be kept for a soak.
story 500853 plain
take-over a then 1m0s
fail a any UpgradeFailed 1 then 1m0s
drop-pool a work then 1m0s
apply-old-file a 4 then 1m0s
replace-pool a work version 90s yes then 1m0s
