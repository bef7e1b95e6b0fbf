# A command removes a tag whose first listing has not landed.
story 2076 rancher
take-over-on-channel a then 1m0s
power a cluster schedule yes then 1m0s
edit-ranges a 203.0.113.0/24 then 1m0s
unset a tags then 1m0s
edit-tag a team b then 1m0s
set a untag yes then 1m0s
