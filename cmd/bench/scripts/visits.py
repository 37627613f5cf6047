#!/usr/bin/env python3
"""Prints the cookie and the page of each line of an access log."""
import sys

for line in sys.stdin:
    fields = line.split()
    sys.stdout.write(f"{fields[-1]}\t{fields[6]}\n")
