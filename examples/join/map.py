#!/usr/bin/env python3
"""Looks up each visitor's country, and prints a 1 for the reducer "aggregate" to add up."""

import sys

with open("users.tsv", encoding="utf-8") as users:
    countries: dict[str, str] = dict(line.rstrip("\n").split("\t") for line in users)

for line in sys.stdin:
    time, user, page, ms = line.split()
    if user in countries:
        print(f"LongValueSum:{countries[user]}\t1")
    else:
        print("reporter:counter:join,unknown users,1", file=sys.stderr)
