#!/usr/bin/awk -f
# Counts each line of an access log for its cookie, its referrer and its user agent, on its day.
BEGIN { FS = "\"" }
{
    day = substr($1, length($1) - 27, 11)
    print day " c" $7 "\t1\n" day " r " $4 "\t1\n" day " a " $6 "\t1"
}
