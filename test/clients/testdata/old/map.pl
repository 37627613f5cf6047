#!/usr/bin/env perl
# Emits each word, unless the file named by the argument lists it.
use strict;
use warnings;

my %banned;
if (@ARGV) {
    open my $list, '<', $ARGV[0] or die "$ARGV[0]: $!";
    chomp, $banned{$_} = 1 while <$list>;
}
while (<STDIN>) {
    print "$_\t1\n" for grep { !$banned{$_} } split;
}
