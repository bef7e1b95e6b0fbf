# A refused edit and a scheduled stop do not make runs go on for ever.
story 10758 rancher
take-over a then 1m0s
edit-version a all 1.32.7 then 1m0s
set a untag yes then 1m0s
fail a any UpgradeFailed 4 then 1m0s
edit-version a control-plane 1.33 then 1m0s
defaults a freeze then 1m0s
power a cluster schedule yes then 1m0s
edit-ranges a none then 9ms
approve a now yes then 1m0s
edit-version a control-plane 1.33.2 then 1m0s
