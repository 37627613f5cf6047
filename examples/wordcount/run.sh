#!/bin/sh
# Counts the words of a text, with awk.
set -e
cd "$(dirname "$0")"
rm -rf out

kozo run -input input.txt -output out -mapper map.sh -reducer reduce.sh
cat out/part-*
