# A replacement that is asked for again with another soak must not pass for done.
story 77 plain
take-over a then 1m0s
replace-pool a sys version 90s yes then 9ms
replace-pool a sys version none yes then 1m0s
