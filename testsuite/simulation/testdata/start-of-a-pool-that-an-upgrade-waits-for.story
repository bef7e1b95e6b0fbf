# The preview of a start shows the upgrades that have waited for it.
story 105527 rancher
take-over a then 1m0s
power a work stopped yes then 1m0s
edit-version a all 1.32 then 2s
edit-mode a work System then 1m0s
