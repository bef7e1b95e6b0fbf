# A stop that Azure turns away because the cluster is stopped is not sent for ever.
story 27802 plain
take-over a then 1m0s
hang a then 1m0s
power a cluster stopped yes then 1m0s
preempt a 1 then 1m0s
portal-power a cluster start then 1m0s
