#!/bin/sh
# Word counts, as one wrote them for Hadoop 0.20.
# usage: run.sh HADOOP_FOLDER ROOT_URI WORK_FOLDER
hadoop=$1/bin/hadoop jar=$1/contrib/streaming/hadoop-streaming-0.20.2-cdh3u5.jar root=$2 a=$3

"$hadoop" fs -mkdir "$a/input"
"$hadoop" fs -put text.txt "$a/input"
"$hadoop" fs -put ng_word.txt "$a/input/ng_word.txt"
"$hadoop" fs -put lists.jar "$a/lists.jar"
"$hadoop" fs -ls "$a/input" >input.ls

"$hadoop" jar "$jar" -D mapred.job.name="Two words" -D mapred.reduce.task=1 \
  -input "$a/input/text.txt" -output "$a/all" -mapper map.pl -reducer reduce.pl -file map.pl -file reduce.pl
"$hadoop" fs -ls "$a/all" >output.ls
"$hadoop" fs -text "$a/all/part-00000" >all.txt

"$hadoop" jar "$jar" -D mapred.job.name="Two words" -D mapred.reduce.task=1 \
  -input "$a/input/text.txt" -output "$a/output" -mapper "map.pl ng_word.txt" -reducer reduce.pl \
  -file map.pl -file reduce.pl -cacheFile "$root/user/$USER/$a/input/ng_word.txt#ng_word.txt"
"$hadoop" fs -text "$a/output/part-*" >file.txt

"$hadoop" fs -rmr "$a/output"
"$hadoop" jar "$jar" -D mapred.job.name="Two words" -D mapred.reduce.task=1 \
  -input "$a/input/text.txt" -output "$a/output" -mapper "map.pl lists/ng_word.txt" -reducer reduce.pl \
  -file map.pl -file reduce.pl -cacheArchive "$root/user/$USER/$a/lists.jar#lists"
"$hadoop" fs -text "$a/output/part-*" >archive.txt

"$hadoop" jar "$jar" -input "$a/all" -output "$a/second" -mapper counts.pl -reducer reduce.pl -file counts.pl -file reduce.pl
"$hadoop" fs -text "$a/second/part-00000" >second.txt
