#!/bin/sh
# Counts the different users of each page, though one page has most of the visits.
set -e
cd "$(dirname "$0")"
rm -rf out

kozo run -input ../data/visits -output out/salted -mapper map.py -reducer reduce.py -numReduceTasks 4
kozo run -input out/salted -output out/users -mapper cat -reducer aggregate
cat out/users/part-*
