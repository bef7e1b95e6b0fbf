# A scheduled stop that was aborted is sent again, and runs do not go on for ever.
story 860 plain
import a then 1m0s
policy a rancher safeguards=strict then 1m0s
power a cluster schedule yes then 2ms
fail a any UpgradeFailed 1 then 1s
abort a yes then 1m0s
