# A renewal that got no answer asks for a person on a failed cluster too, and does not start runs for ever.
story 701239 plain
import a then 1m0s
fail a any UpgradeFailed 4 then 1m0s
renew a certificates yes then 1m0s
drop-request a 2 then 1m0s
force a 1.33 yes then 16ms
edit-tag a owner a then 1m0s
