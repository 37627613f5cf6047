#!/bin/sh
# Stands in for srun: runs the command on a new node, which is a folder and a session on this machine.
root=${0%/bin/*}
while [ "${1#--}" != "$1" ]; do shift; done
NODE=1
set -C
until true 2>/dev/null >"$root/nodes/$NODE.taken"; do
  [ -e "$root/nodes/$NODE.taken" ] || exit
  NODE=$((NODE + 1))
done
set +C
node=$root/nodes/$NODE
mkdir "$node" || exit
export NODE TMPDIR="$node"
# shellcheck source=/dev/null
. "$root/prolog"

# In srun's session, a stopped node would be woken by the kernel when srun ends.
exec 3<&0
# shellcheck disable=SC2016 # the node writes its own id, so that it is there before the worker is
$(command -v setsid) sh -c 'echo $$ >"$0" && exec "$@"' "$node.pid" "$@" <&3 3<&- &
step=$!
# shellcheck disable=SC2317,SC2329 # the traps call it
relay() {
  [ ! -e "$node.down" ] || { echo "srun: error: Node failure on node$NODE" >&2 && exit 1; }
  kill -s "$1" "$step"
  relayed=1
}
trap 'relay USR1' USR1
trap 'relay KILL' TERM
relayed=1
while [ -n "$relayed" ]; do
  relayed=
  wait $step
  status=$?
done
rm -f "$node.pid"
exit "$status"
