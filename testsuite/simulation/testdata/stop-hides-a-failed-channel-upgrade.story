# A stop and a start do not make a write harmless that resumes somebody else's failed upgrade.
story 303737 rancher
take-over-on-channel a then 1m0s
fail a any QuotaExceeded 4 then 1m0s
edit-taint a sys NoSchedule then 1m0s
edit-settings a config Standard then 1m0s
channel-upgrades a then 1m0s
power a cluster schedule yes then 1m0s
