# A Standard's rollout can be paused and resumed.
story 700263 rancher
take-over a then 1m0s
take-over-on-channel b then 1m0s
standard b add-range then 1m0s
watch a then 2s
steer-rollout b pause then 1m0s
