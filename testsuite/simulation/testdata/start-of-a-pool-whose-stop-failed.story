# The command that a message offers starts a pool whose stop has failed.
story 2491 rancher
take-over a then 1m0s
set a count:work:3 yes then 1m0s
fail a any QuotaExceeded 4 then 1m0s
portal-power a work stop then 1m0s
edit-count a work 2 then 1m0s
