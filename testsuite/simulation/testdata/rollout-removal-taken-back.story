# A member that still has a pool which the rollout removes is not done.
story 680 rancher
import b then 1m0s
start-rollout b remove:work tolerant then 1m0s
apply-old-file b 1 then 1m0s
