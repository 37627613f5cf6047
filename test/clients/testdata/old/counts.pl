#!/usr/bin/env perl
# Emits the count of each line that reduce.pl wrote.
use strict;
use warnings;

print +(split)[1], "\t1\n" while <STDIN>;
