# The retry of a harmless write resumes nobody else's upgrade during a freeze.
story 3138 plain
take-over-on-channel a then 1m0s
defaults a freeze then 1m0s
fail a any UpgradeFailed 4 then 1m0s
set a tier:Standard yes then 1m0s
channel-upgrades a then 1m0s
