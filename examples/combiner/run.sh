#!/bin/sh
# Finds the mean time of each page, with a combiner.
set -e
cd "$(dirname "$0")"
rm -rf out

kozo run -input ../data/visits -output out \
  -mapper map.py -combiner 'reduce.py --partial' -reducer reduce.py
cat out/part-*
