package pitfalls

const (
	// widen is for a setup: it turns ASCII into UTF-16LE.
	widen  = `widen() { od -An -v -to1 | tr -s ' ' '\n' | while read -r c; do [ -z "$c" ] || printf "\\$c\\000"; done; }` + "\n"
	oneXML = `<configuration><property><name>my.word</name><value>%s</value></property></configuration>`
	// sayWord is a mapper that prints the property in oneXML.
	sayWord = `script m.sh '#!/bin/sh' 'cat >/dev/null; echo "$my_word"'; `
)

// asSaved are files as editors and other systems leave them.
var asSaved = []pitfall{
	{name: "input from Windows", setup: `printf '\357\273\277b\t1\r\na\t2\r\nb\t3' >in`, options: "-mapper cat", output: sorted, never: noWarning},
	{name: "input in Shift JIS", setup: `printf '\225\134\t1\n' >in`, options: "-mapper cat -numReduceTasks 0", output: "\x95\x5c\t1\n", never: noWarning},
	{name: "input in UTF-16", setup: widen + `{ printf '\377\376'; printf 'a\t1' | widen; } >in`, options: "-mapper cat -numReduceTasks 0",
		output: "\xff\xfea\x00\t\x001\x00\n", once: words("/in is UTF-16 text", "iconv -f UTF-16 -t")},
	{name: "input in UTF-16 with no mark", setup: widen + `printf 'abcd\t1' | widen >in`, options: "-mapper cat -numReduceTasks 0",
		output: "a\x00b\x00c\x00d\x00\t\x001\x00\n", once: words("UTF-16LE")},
	{name: "gzip under a plain name", setup: `gzip in; mv in.gz in; script m.sh '#!/bin/sh' 'cat >/dev/null; exit 1'`, options: "-mapper m.sh -file m.sh", status: 1,
		once: words("/in is gzip data", "ends in .gz")},
	{name: "gzip twice", setup: `gzip <in | gzip >in.gz; script m.sh '#!/bin/sh' 'cat >/dev/null; echo a'`, paths: "-input in.gz -output out", options: "-mapper m.sh -file m.sh",
		output: "a\t\n", once: words("still gzip data")},

	{name: "script in UTF-16", setup: widen + `{ printf '\377\376'; printf '#!/usr/bin/env python3\r\nprint(1)\r\n' | widen; } >m.py`,
		options: "-mapper m.py -file m.py", status: 1, says: words("m.py is saved as UTF-16", "iconv")},
	{name: "script in UTF-16 for an interpreter", setup: widen + `{ printf '\377\376'; printf 'exit 3\n' | widen; } >m.sh`,
		options: "-mapper 'sh m.sh' -file m.sh", status: 1, says: words("m.sh is saved as UTF-16")},
	{name: "script with a mark before its first command", setup: `printf '\357\273\277cat\n' >m.sh`, options: "-mapper 'sh m.sh' -file m.sh", status: 1,
		says: words("m.sh starts with a byte order mark", "remove the mark")},

	{name: "settings in UTF-16, in a folder with spaces and accents",
		setup:   widen + sayWord + `mkdir 'mes réglages'; { printf '\377\376'; printf '\r\n` + oneXML + `\r\n' hello | widen; } >'mes réglages/c.xml'`,
		generic: "-conf 'mes réglages/c.xml'", options: "-mapper m.sh -file m.sh", output: "hello\t\n", never: noWarning},
	{name: "settings in Shift JIS that do not say so", setup: `printf '` + oneXML + `' "$(printf '\220\335')" >c.xml`, generic: "-conf c.xml", status: 1,
		says: words("c.xml", "invalid UTF-8", `encoding="Shift_JIS"`)},
}
