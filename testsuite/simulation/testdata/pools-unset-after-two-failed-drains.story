# Leaving the pools to Azure is no request to drain one again.
story 102801 plain
take-over a then 1m0s
fail a work QuotaExceeded 4 then 1m0s
edit-size a work Standard_D4s_v5 then 1m0s
unset a pools then 1m0s
