#!/bin/sh
# Prints a 1 for each visit's page, for the reducer "aggregate" to add up.
exec awk '{ print "LongValueSum:" $3 "\t1" }'
