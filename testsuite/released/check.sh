#!/usr/bin/env bash
# Fails if the Go API of the given release no longer holds, or if a commit has taken a line out of names.txt.
set -euo pipefail
release=$1
here=testsuite/released

if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
	echo "This copy has no commit $release, so the Go API was not compared with it." >&2
	exit 0
fi

if git log --format= --patch "$release"..HEAD -- $here/names.txt | grep '^-[a-z]'; then
	echo "Those names were released, so they stay in $here/names.txt." >&2
	exit 1
fi

exported=$PWD/bin/api-$release.export
if [[ ! -s $exported ]]; then
	tree=$(mktemp -d)
	trap 'rm -rf "$tree"' EXIT
	git archive "$release" | tar -x -C "$tree"
	(cd "$tree" && apidiff -m -w "$tree/api.export" "$(go list -m)")
	mv "$tree/api.export" "$exported"
fi

changes=$(apidiff -m -incompatible "$exported" "$(go list -m)" 2>&1)
if grep -v -e '^Ignoring internal package' -e '^$' <<<"$changes" | grep -vxFf $here/uncallable.txt; then
	echo "Those changes break a program that was written against $release." >&2
	exit 1
fi
