# Replacing the last System pool with a User pool is refused before anything is written.
story 1947 rancher
create a then 1m0s
edit-size a sys Standard_D4s_v5 then 0s
edit-mode a sys User then 1m0s
