# An approval that overrides a freeze covers only the steps that its author was shown.
story 102125 rancher
create a then 1m0s
power a work schedule yes then 1m0s
edit-size a work Standard_D4s_v5 then 1m0s
hang a then 1m0s
edit-ranges a 203.0.113.0/24 then 1m0s
set a version:1.32 yes then 2ms
approve a now yes then 1m0s
defaults a freeze then 1m0s
