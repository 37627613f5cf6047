#!/usr/bin/env python3
"""Counts the distinct pages of each cookie."""
import sys

current: str | None = None
pages: set[str] = set()
for line in sys.stdin:
    cookie, page = line.split("\t")
    if cookie != current:
        if pages:
            print(f"{current}\t{len(pages)}")
        current, pages = cookie, set()
    pages.add(page)
if pages:
    print(f"{current}\t{len(pages)}")
