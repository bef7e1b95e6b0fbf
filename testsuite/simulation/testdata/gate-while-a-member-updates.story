# A stage does not pass with a member that has failed in Azure during another update.
story 11339 rancher
take-over-on-channel a then 1m0s
take-over-on-channel b then 1m0s
start-rollout a version:1.33 approval then 1m0s
preempt a 1 then 1m0s
hang a then 2ms
policy b rancher rotation then 1m0s
steer-rollout a retry then 1m0s
edit-count a work 3 then 16ms
preempt a 4 then 1m0s
steer-rollout b approve then 1m0s
