# An edit to the version of somebody else's running upgrade has not landed until that ends.
story 588 plain
take-over a then 1m0s
portal-upgrade a control-plane then 0s
edit-version a control-plane 1.32 then 1m0s
