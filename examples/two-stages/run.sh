#!/bin/sh
# Counts the visits to each page, and then ranks the pages.
set -e
cd "$(dirname "$0")"
rm -rf out

kozo run -input ../data/visits -output out/counts -mapper map.sh -reducer aggregate -numReduceTasks 2
kozo run -D stream.num.map.output.key.fields=2 \
  -D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator \
  -D mapreduce.partition.keycomparator.options='-k2,2nr -k1,1' \
  -input out/counts -output out/ranked -mapper cat -reducer 'cut -f 1,2'
cat out/ranked/part-*
