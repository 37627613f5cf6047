#!/usr/bin/env python3
"""Adds up the counts of each word. The input comes sorted by word."""

import sys
from itertools import groupby

rows = (line.rstrip("\n").split("\t") for line in sys.stdin)
for word, group in groupby(rows, key=lambda row: row[0]):
    total: int = sum(int(count) for _, count in group)
    print(f"{word}\t{total}")
