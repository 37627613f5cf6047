#!/bin/sh
# Counts the visits from each country, which a side file gives for each user.
set -e
cd "$(dirname "$0")"
rm -rf out

kozo run -files users.tsv -input ../data/visits -output out -mapper map.py -reducer aggregate
cat out/part-*
