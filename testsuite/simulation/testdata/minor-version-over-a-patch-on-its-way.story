# An upgrade to 1.32 means its newest patch, also while an older one is being sent.
story 405777 plain
take-over b then 1m0s
edit-version b all 1.32.7 then 9ms
set b version:1.32 yes then 1m0s
