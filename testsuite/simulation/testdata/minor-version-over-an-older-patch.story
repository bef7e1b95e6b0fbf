# An upgrade to a minor version gives every pool its newest patch, also one for which the spec has an older patch.
story 54 plain
import a then 1m0s
set a version:1.31 yes then 1m0s
edit-version a work 1.32.7 then 1m0s
set a version:1.32 yes then 1m0s
