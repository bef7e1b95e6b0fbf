# Waits until the lifeline on standard input closes, and removes folder $1.

trap '' INT TERM HUP
read -r _

# The move keeps dying programs from adding files, but for one that is under way.
mv "$1" "$1.closing"
rm -rf "$1" "$1.closing" || { sleep 1 && rm -rf "$1" "$1.closing"; }
