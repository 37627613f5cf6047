#!/usr/bin/env python3
"""Prints each visit as its page, a total time and a count of 1."""

import sys

for line in sys.stdin:
    time, user, page, ms = line.split()
    print(f"{page}\t{ms}\t1")
