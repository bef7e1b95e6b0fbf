# A stop does not make aksflow forget that an upgrade has failed.
story 671 rancher
create a then 1m0s
fail a any InternalOperationError 1 then 1m0s
set a version:1.32 yes then 0s
preempt a 1 then 1m0s
power a cluster stopped yes then 1m0s
