#!/usr/bin/awk -f
# Prints each 100-byte line 50 times, under keys that differ in their first two characters.
{ rest = substr($0, 3); for (i = 10; i < 60; i++) print i rest }
