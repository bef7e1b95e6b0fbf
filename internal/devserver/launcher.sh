#!/bin/sh
# Runs the program that $0.program links to, and kills it on SIGTERM or once
# nobody holds the lifeline open for writing. Creates $0.ended afterwards.

# Being a writer for a moment keeps the open from blocking if the parent is gone.
exec 3<>"${0%/*}/lifeline" 4<"${0%/*}/lifeline" 3>&-

# These servers share a few cores with their client, and memory is cheaper.
export GOGC="${GOGC:-300}"

# Ctrl-C is for the parent, which may still need its servers to shut down.
# Go programs undo the trap, so they also get their own session where possible.
trap '' INT HUP
setsid=$(command -v setsid)
$setsid "$(readlink "$0.program")" "$@" 4<&- &
program=$!
$setsid /bin/sh -c 'read -r _; kill -KILL "$1"' "$0" $program <&4 >/dev/null 2>&1 &
watcher=$!
trap 'kill -KILL $program' TERM

# A trapped signal ends a wait early.
wait $program
status=$?
while kill -0 $program 2>/dev/null; do wait $program; done

# The program's ID is now free for reuse, so the watcher must not fire.
kill -KILL $watcher 2>/dev/null
wait $watcher 2>/dev/null
true 2>/dev/null >"$0.ended"
exit $status
