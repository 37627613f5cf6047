#!/bin/sh
# Runs a worker on a node. Its arguments are the worker's. The program's size and bytes come first on stdin.
echo kozo-node-ready
read -r size || exit
folder=$(mktemp -d "${TMPDIR:-/tmp}/kozo-XXXXXXXXXX") || exit
# shellcheck disable=SC2317 # the traps call it
tidy() { chmod -R u+rwX "$folder" 2>/dev/null; rm -rf "$folder"; }
trap tidy EXIT
# A signal may come while the shell is exiting, and would cut that trap short.
trap '[ -z "$!" ] || { kill -CONT $! && sleep 2 && kill -KILL $!; wait $!; }; tidy; exit 1' TERM USR1
head -c "$size" >"$folder/kozo" && [ "$(wc -c <"$folder/kozo")" -eq "$size" ] && chmod u+x "$folder/kozo" || exit
# In the background, since a shell puts off its traps until a command in the foreground has ended.
exec 3<&0
TMPDIR=$folder "$folder/kozo" "$@" <&3 3<&- &
wait $!
status=$?
[ $status -ne 126 ] || echo "kozo cannot run in ${folder%/*} on $(uname -n), which is $(uname -sm):" \
  "set TMPDIR to a folder that allows programs, or name that machine's binary with -D kozo.worker.binary=FILE" >&2
exit $status
