# A rollout does not count a cluster as done whose request for node images was undone.
story 501467 plain
take-over a then 1m0s
policy a config window=nightly then 1m0s
new-image a then 1m0s
start-rollout a image:work tolerant then 1m0s
undo a yes then 1m0s
