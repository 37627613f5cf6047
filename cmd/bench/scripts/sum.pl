#!/usr/bin/env perl
use strict;
use warnings;

my ($current, $total) = ('', 0);
while (<STDIN>) {
    chomp;
    my ($word, $count) = split /\t/;
    if ($word ne $current) {
        print "$current\t$total\n" if $total;
        ($current, $total) = ($word, 0);
    }
    $total += $count;
}
print "$current\t$total\n" if $total;
