# A first list of tags removes what the form showed, also after a first list of pools.
story 2086 rancher
import a then 1m0s
edit-version a all 1.32 then 2s
edit-tag a team none then 1m0s
set a untag yes then 1m0s
