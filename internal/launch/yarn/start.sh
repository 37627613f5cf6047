#!/bin/bash
# The mapper, started with no environment. Hadoop Streaming would add a variable for each of its own job's properties,
# which the user's scripts would take for theirs. The JVM above has the container's variables and none of those.
while IFS= read -r -d '' variable; do
  export "${variable?}"
done <"/proc/$PPID/environ"
# YARN removes the container's folder, however the worker ends.
TMPDIR=$PWD/tmp exec ./kozo worker --ticket "$PWD/ticket"
