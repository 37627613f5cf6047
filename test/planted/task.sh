#!/bin/sh
# The mapper, combiner and reducer of every planted job: task.sh map|combine|reduce.
# It sleeps in proportion to its records, so that many tasks can share few cores. The job's -cmdenv options set:
#   MAP_COST, REDUCE_COST  seconds for each record
#   START                  seconds that a mapper takes to start
#   COPIES, PAD            records printed for each one read, and the bytes added to each
#   VICTIM                 a pattern for "ATTEMPT@HOST"; an attempt that matches is SLOW times slower, and if FAIL
#                          is set, fails when its work is done
#   SIGNAL                 sent to the victim's worker when the victim starts
# shellcheck disable=SC2153,SC2154,SC2254 # The job sets these variables, and VICTIM is meant as a pattern
slow=1 fail=0
case $mapreduce_task_attempt_id@${NM_HOST:-${SLURMD_NODENAME:-}} in ${VICTIM:-none})
  slow=${SLOW:-1} fail=${FAIL:-0}
  [ -z "${SIGNAL:-}" ] || kill -s "$SIGNAL" "$PPID"
  ;;
esac
cost=0 start=0
case $1 in
  map) cost=$MAP_COST start=$START ;;
  reduce) cost=$REDUCE_COST ;;
esac
exec awk -F '\t' -v role="$1" -v cost="$cost" -v start="$start" -v slow="$slow" -v fail="$fail" -v copies="$COPIES" -v pad="$PAD" '
  BEGIN { while (length(padding) < pad) padding = padding "x" }
  role == "map" { for (i = 0; i < copies; i++) print $1 "\t1" padding; next }
  $1 != key { if (NR > 1) print key "\t" sum; key = $1; sum = 0 }
  { sum += $2 }
  END {
    if (role != "map" && NR > 0) print key "\t" sum
    seconds = start + NR * cost * slow
    if (seconds > 0) system(sprintf("sleep %.3f", seconds))
    if (fail) { print "cannot reach the lookup service" > "/dev/stderr"; exit 3 }
  }'
