#!/bin/sh
# Removes an application whose job has ended or whose submitter has died, with all its files.
# usage: sweep.sh FOLDER STAGING_FOLDER HADOOP_COMMAND...
dir=$1 staging=$2
shift 2
trap 'rm -rf "$dir"' EXIT
client=$(cat "$dir/client.pid") || exit

said() { grep -Eq "$1" "$dir/client.log"; }

await() { # await SECONDS PATTERN: until the client has said that, or is gone
  left=$1
  while [ "$left" -gt 0 ] && ! said "$2" && kill -0 "$client"; do
    sleep 1
    left=$((left - 1))
  done
}

bounded() { # bounded COMMAND...: a client would wait a quarter of an hour for a cluster that does not answer
  "$@" &
  command=$! left=120
  while [ "$left" -gt 0 ] && kill -0 "$command"; do
    sleep 1
    left=$((left - 1))
  done
  [ "$left" -gt 0 ] || kill "$command"
}

# Until the job is submitted, its files may be on the cluster under a name that the client has not told.
await 25 'Submitted application|Retrying connect to server'
# Workers leave when their coordinator has, and an application whose workers all leave clears up after itself.
if said 'running in uber mode'; then
  await 10 'completed successfully|failed with state'
fi
# The client's process group, since its own number may be a script's that started the JVM.
kill -s TERM -- "-$client"
said 'completed successfully|Cleaning up the staging area' && exit

job=$(sed -En 's/.*(\.staging\/|tokens for job: )(job_[0-9]+_[0-9]+).*/\2/p' "$dir/client.log" | head -n 1)
[ -n "$job" ] || exit
said 'failed with state' || bounded "$@" job -conf "$dir/cluster.xml" -kill "$job"
# Only an application master that has started removes the job's files.
bounded "$@" fs -conf "$dir/cluster.xml" -rm -r -f -skipTrash "$staging/$job"
