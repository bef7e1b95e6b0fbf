# After an abort of the cluster's roll, the repair of a pool's own failure counts as a drain.
story 231273 plain
import a then 1m0s
add-pool a then 1m0s
fail a any UpgradeFailed 4 then 1m0s
preempt a 4 then 1m0s
edit-autoscaling a extra 1 then 1m0s
apply-old-file a 1 then 1m0s
edit-engine a calico then 16ms
abort a yes then 1m0s
