# A member whose spec loses its list before the removal of a tag has landed is not done.
story 4839 rancher
import a then 1m0s
take-over b then 1m0s
start-rollout b untag soak then 16ms
apply-old-file a 1 then 1m0s
