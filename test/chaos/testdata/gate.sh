# shellcheck shell=sh
# On a node, a script or an srun tells the test how far it has got, and does what the test answers.

tell() { [ -z "$CHAOS" ] || echo "$1 $NODE" >"$CHAOS/news"; }

gate() {
  [ -n "$CHAOS" ] || return 0
  mkfifo "$CHAOS/$1" || exit
  { tell "$1" && read -r order; } <>"$CHAOS/$1" || exit
  eval "$order"
}
