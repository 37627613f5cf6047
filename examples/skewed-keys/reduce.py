#!/usr/bin/env python3
"""Counts the different users of each page and salt, and drops the salt for the next stage to add them up."""

import sys
from itertools import groupby

for (page, salt), rows in groupby(map(str.split, sys.stdin), key=lambda row: row[:2]):
    users: set[str] = {user for _, _, user in rows}
    print(f"LongValueSum:{page}\t{len(users)}")
