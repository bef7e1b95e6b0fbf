# The command that a message offers starts a pool that was stopped during its rotation.
story 1543 plain
create a then 1m0s
edit-size a work Standard_D4s_v5 then 9ms
set a size:sys yes then 1s
portal-power a work stop then 1m0s
