# A command that is to remove a pool does so, or is refused, also while the pool's first listing has not settled.
story 376 plain
import a then 1m0s
set a size:work yes then 0s
set a remove:work yes then 1m0s
