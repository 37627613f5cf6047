#!/usr/bin/env python3
"""Prints each visit with its user and its time first, since they are the key."""

import sys

for line in sys.stdin:
    time, user, page, ms = line.split()
    print(f"{user}\t{time}\t{page}")
