# A rotation whose deletion was aborted goes on after a stop and a start.
story 1666 rancher
take-over a then 1m0s
edit-size a sys Standard_D4s_v5 then 5s
pause a rancher then 1s
abort a yes then 1m0s
power a cluster stopped yes then 1m0s
