#!/usr/bin/awk -f
{ print substr($0, 13) }
