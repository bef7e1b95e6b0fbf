# A drain that keeps failing is sent twice at most, also after the import's config was deleted.
story 27663 plain
import a then 1m0s
fail a work UpgradeFailed 4 then 1m0s
set a size:sys yes then 1m0s
start-rollout a count:work:1 soak then 1m0s
edit-taint a work NoSchedule then 1m0s
portal-upgrade a work then 1m0s
edit-size a work Standard_D4s_v5 then 1m0s
fail a any InternalOperationError 4 then 1m0s
delete a then 1m0s
