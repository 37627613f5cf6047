#!/bin/sh
# Counts the words of a text, with Python.
set -e
cd "$(dirname "$0")"
rm -rf out

kozo run -input ../wordcount/input.txt -output out -mapper map.py -reducer reduce.py
cat out/part-*
