# An upgrade calls off a rollback that is still waiting.
story 206535 rancher
import a then 1m0s
fail a work UpgradeFailed 4 then 1m0s
portal-scale a work 10 then 1m0s
edit-version a all 1.32 then 1m0s
fail a any UpgradeFailed 4 then 1m0s
drop-pool a work then 1m0s
policy a rancher window=nightly then 1m0s
paste-undo a then 1m0s
set a version:1.32.7 yes then 1m0s
