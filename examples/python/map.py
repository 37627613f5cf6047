#!/usr/bin/env python3
"""Prints each word of the input, in lower case, with a count of 1."""

import re
import sys

for line in sys.stdin:
    for word in re.findall(r"[a-z]+", line.lower()):
        print(f"{word}\t1")
