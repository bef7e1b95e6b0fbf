# Sending a harmless write again resumes no upgrade that somebody began since the plan.
story 14959 plain
create a then 1m0s
defaults a approval then 1m0s
portal-upgrade a control-plane then 1m0s
fail a any UpgradeFailed 4 then 1m0s
set a count:work:3 yes then 1m0s
edit-tag a owner b then 5ms
portal-upgrade a work then 1m0s
