#!/usr/bin/env perl
# Adds up each key's values, and counts on the keys being in order.
use strict;
use warnings;

my ($current, $sum);
while (<STDIN>) {
    my ($key, $n) = split;
    if (defined $current && $key ne $current) {
        print "$current\t$sum\n";
        $sum = 0;
    }
    $current = $key;
    $sum += $n;
}
print "$current\t$sum\n" if defined $current;
