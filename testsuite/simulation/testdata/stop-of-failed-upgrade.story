# A stop that has waited for a busy pool does not resume that pool's failed upgrade.
story 221298 plain
take-over a then 1m0s
fail a work UpgradeFailed 4 then 1m0s
set a version:1.31 yes then 1m0s
defaults a freeze then 1m0s
power a work schedule yes then 1m0s
retry a yes then 1m0s
portal-upgrade a control-plane then 2ms
edit-version a control-plane 1.32.7 then 1m0s
