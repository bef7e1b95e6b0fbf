# The undo of a tag on a cluster that somebody else has left failed is not taken for a copy of Rancher's.
story 302997 rancher
take-over a then 1m0s
refresh a then 1m0s
preempt a 4 then 1m0s
portal-upgrade a control-plane then 1m0s
edit-tag a owner a then 1m0s
edit-tag a owner none then 1m0s
