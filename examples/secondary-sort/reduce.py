#!/usr/bin/env python3
"""Prints each user's pages as they come, which is in order of time."""

import sys
from itertools import groupby

for user, rows in groupby(map(str.split, sys.stdin), key=lambda row: row[0]):
    pages: list[str] = [page for _, _, page in rows]
    print(user, " ".join(pages), sep="\t")
