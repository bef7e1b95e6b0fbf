# A rollback that has failed is not sent again once somebody has upgraded the pool.
story 588 plain
take-over b then 1m0s
edit-version b all 1.33.2 then 1m0s
fail b work InternalOperationError 1 then 1m0s
undo b yes then 0s
fix-policy b config then 5s
watch b then 5s
portal-upgrade b work then 1m0s
