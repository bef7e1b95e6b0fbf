# A cluster whose start has failed is not sent a stop that Azure refuses for ever.
story 7521 rancher
take-over a then 1m0s
power a cluster schedule yes then 2s
power a cluster running yes then 2s
fail a any UpgradeFailed 4 then 1m0s
power a cluster stopped yes then 1m0s
