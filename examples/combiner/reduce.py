#!/usr/bin/env python3
"""Prints each page's mean time. With --partial it prints a total and a count, as the mapper does."""

import sys
from itertools import groupby

partial: bool = "--partial" in sys.argv
for page, rows in groupby(map(str.split, sys.stdin), key=lambda row: row[0]):
    total = count = 0
    for _, ms, visits in rows:
        total += int(ms)
        count += int(visits)
    print(f"{page}\t{total}\t{count}" if partial else f"{page}\t{total / count:.1f}")
