# An upgrade of all pools takes along the one that stayed when its replacement was given up.
story 500921 rancher
import a then 1m0s
replace-pool a sys version none yes then 1m0s
drop-pool a extra then 1m0s
force a 1.33 yes then 1m0s
