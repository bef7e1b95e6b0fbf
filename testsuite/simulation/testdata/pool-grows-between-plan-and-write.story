# A step that was planned as a scale-up does not scale a pool down.
story 12651 rancher
import a then 1m0s
policy a rancher safeguards=strict then 1m0s
defaults a window then 1m0s
portal-scale a work 1 then 1m0s
edit-version a all 1.31.13 then 9ms
portal-scale a work 10 then 1m0s
