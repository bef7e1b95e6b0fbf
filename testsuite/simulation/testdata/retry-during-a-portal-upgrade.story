# A retry does not resume an upgrade that somebody else began, and that failed afterwards.
story 181 rancher
take-over a then 1m0s
edit-version a all 1.31.13 then 5s
fail a work UpgradeFailed 1 then 16ms
edit-count a work 3 then 1m0s
fail a work UpgradeFailed 4 then 1m0s
hang a then 1m0s
portal-upgrade a work then 1m0s
retry a yes then 1m0s
