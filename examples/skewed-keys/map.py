#!/usr/bin/env python3
"""Prints each visit's user under its page and a salt, which divides a busy page among the reducers."""

import sys
import zlib

SALTS: int = 16

for line in sys.stdin:
    time, user, page, ms = line.split()
    salt = zlib.crc32(user.encode()) % SALTS  # not hash(), which differs from process to process
    print(f"{page} {salt}\t{user}")
