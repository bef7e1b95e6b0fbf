# An old file that lists a failed pool again does not drain it unasked.
story 500281 rancher
create a then 1m0s
fail a any UpgradeFailed 4 then 1m0s
edit-version a all 1.32.7 then 1m0s
replace-pool a work version none yes then 1m0s
apply-old-file a 4 then 1m0s
