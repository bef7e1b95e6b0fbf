# A command that is to remove a pool does so, or is refused.
story 376 plain
import a then 1m0s
set a remove:work yes then 1m0s
