# An undo that is confirmed late still finds a way back from half a rotation.
story 500133 rancher
create b then 1m0s
edit-version b control-plane 1.32 then 1m0s
edit-size b work Standard_D4s_v5 then 9s
end-run b cancel then 1m0s
fail b any QuotaExceeded 4 then 1m0s
undo b later then 1m0s
portal-upgrade b work then 1m0s
