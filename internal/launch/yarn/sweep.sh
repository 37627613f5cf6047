#!/bin/sh
# Removes an application whose job has ended or whose submitter has died, with all its files.
# usage: sweep.sh FOLDER STAGING_FOLDER HADOOP_COMMAND...
dir=$1 staging=$2
shift 2
trap 'rm -rf "$dir"' EXIT
cd / || exit # Java does not start in a folder that has been removed
client=$(cat "$dir/client.pid") || exit

said() { grep -Eq "$1" "$dir/client.log"; }

await() { # await SECONDS PID [PATTERN]: until that process is gone, or the client has said that
  ticks=$(($1 * 5))
  while kill -0 "$2" && ! { [ $# = 3 ] && said "$3"; }; do
    [ $((ticks -= 1)) -gt 0 ] || return
    sleep 0.2
  done
  return 0
}

bounded() { # bounded COMMAND...: a client would wait a quarter of an hour for a cluster that does not answer
  "$@" &
  await 120 $! || kill $!
}

# Until the job is submitted, its files may be on the cluster under a name that the client has not told.
await 25 "$client" 'Submitted application|Retrying connect to server'
# Workers leave when their coordinator has, and an application whose workers all leave clears up after itself.
if said 'running in uber mode'; then
  await 10 "$client" 'completed successfully|failed with state'
fi
# The client's process group, since its own number may be a script's that started the JVM.
kill -s TERM -- "-$client"
said 'completed successfully|Cleaning up the staging area' && exit

job=$(sed -En 's/.*(\.staging\/|tokens for job: )(job_[0-9]+_[0-9]+).*/\2/p' "$dir/client.log" | head -n 1)
[ -n "$job" ] || exit
said 'failed with state' || bounded "$@" job -conf "$dir/cluster.xml" -kill "$job"
# Only an application master that has started removes the job's files.
bounded "$@" fs -conf "$dir/cluster.xml" -rm -r -f -skipTrash "$staging/$job"
