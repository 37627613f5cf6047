#!/usr/bin/env perl
use strict;
use warnings;

while (<STDIN>) {
    print "$_\t1\n" for split;
}
