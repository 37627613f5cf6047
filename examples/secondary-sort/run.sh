#!/bin/sh
# Lists each user's pages in order of time.
set -e
cd "$(dirname "$0")"
rm -rf out

kozo run -D stream.num.map.output.key.fields=2 \
  -D mapreduce.partition.keypartitioner.options=-k1,1 \
  -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner \
  -input ../data/visits -output out -mapper map.py -reducer reduce.py -numReduceTasks 2
cat out/part-*
