# A refused write of tags does not make somebody else's failed upgrade harmless to repeat.
story 303533 plain
take-over-on-channel a then 1m0s
edit-tag a team none then 1m0s
policy a config freeze=today then 1m0s
fail a any UpgradeFailed 1 then 1m0s
channel-upgrades a then 1m0s
refuse a 400 then 1m0s
apply-old-file a 2 then 1m0s
