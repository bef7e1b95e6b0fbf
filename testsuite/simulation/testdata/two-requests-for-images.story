# A request for one pool's image does not replace one for all that no run has seen yet.
story 7645 rancher
take-over a then 1m0s
new-image a then 1m0s
edit-version a all 1.33.2 then 0s
switch a refuseAbortOfDelete then 5s
set a image yes then 16ms
apply-old-file a first then 0s
set a image:work yes then 1m0s
