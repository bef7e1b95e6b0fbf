# A first list of pools deletes none that Rancher showed only later.
story 1874 rancher
import b then 1m0s
rebuild b then 1m0s
edit-count b work 3 then 1m0s
portal-add-pool b then 1m0s
refresh b then 1m0s
