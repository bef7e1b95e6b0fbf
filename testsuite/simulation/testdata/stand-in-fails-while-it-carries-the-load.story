# A temporary pool that carries the load is repaired, not deleted.
story 5286 rancher
import a then 1m0s
fail a work UpgradeFailed 4 then 1m0s
start-rollout a size:work plain then 1m0s
fail a any QuotaExceeded 4 then 1m0s
edit-autoscaling a work 3 then 1m0s
edit-version a all 1.32 then 1m0s
