#!/usr/bin/env python3
"""Prints the cookie and the page of each line of an access log."""
import sys

for line in sys.stdin:
    page = line.split(" ", 7)[6]
    cookie = line.rpartition(" id=")[2].rstrip()
    sys.stdout.write(f"{cookie}\t{page}\n")
