package main

// A fileVerb is a command of the file shell, and the same work for its peers. The scripts find the input's files in
// $SRC, and a copy of them in $AT/in, where $AT is written as each program needs. They print to the file "said".
type fileVerb struct {
	name string
	// fs is the arguments for kozo and Hadoop. An empty script means that the peer has no such command.
	fs, gnu, mc, rclone string
	sizes, stores       string
	// before is run ahead of each turn, and check after a contestant's first.
	before, check string
}

// verbPrelude is for the scripts that are not timed.
const verbPrelude = `fs() { "$KOZO" hadoop fs "$@"; }
same() { find "$1" -type f | sort | xargs cat | cmp - "$WHOLE"; }
holds() { fs -get "$ROOT/$1" back && same back; }
lines() { [ "$(grep -c -- "$1" said)" = "$FILES" ]; }
files() { [ "$(fs -count "$ROOT/$1" | awk '{ print $2 }')" = "$2" ]; }
`

func fileVerbs() []fileVerb {
	const (
		flat, all, names, trees = "5KB 100MB 1GB few many", "5KB 100MB 1GB few many tree", "5KB few many", "5KB few many tree"
		anywhere, posix         = "local hdfs s3", "local hdfs"
		fill                    = `fs -put "$SRC" "$ROOT/out"`
		// Each file's name is then a word of the command.
		each = `$(cd "$SRC" && printf "$AT/out/%s " *)`
	)
	listed := func(name, fs, gnu, mc, rclone, sizes string) fileVerb {
		return fileVerb{name, fs, gnu, mc, rclone, sizes, anywhere, "", `lines '\.txt'`}
	}
	changed := func(name, fs, gnu, stores string) fileVerb {
		return fileVerb{name, fs + ` "$AT/in"`, gnu, "", "", trees, stores, "", `files in "$FILES"`}
	}
	return []fileVerb{
		{"put", `-put "$SRC" "$AT/out"`, `cp -r "$SRC" "$AT/out"`, `cp -r "$SRC/" "$AT/out/"`, `copy "$SRC" "$AT/out"`, all, anywhere, "", "holds out"},
		{"get", `-get "$AT/in" got`, `cp -r "$AT/in" got`, `cp -r "$AT/in/" got/`, `copy "$AT/in" got`, all, anywhere, "", "same got"},
		{"cp", `-cp "$AT/in" "$AT/out"`, `cp -r "$AT/in" "$AT/out"`, `cp -r "$AT/in/" "$AT/out/"`, `copy "$AT/in" "$AT/out"`, all, anywhere, "", "holds out"},
		{"cat", `-cat "$AT/in/*"`, `cat "$AT"/in/*`, `cat $(cd "$SRC" && printf "$AT/in/%s " *)`, "", flat, anywhere, "", "same said"},
		{"text", `-text "$AT/in/*"`, `gzip -dcf "$AT"/in/*`, "", "", flat, anywhere, "", "same said"},
		{"getmerge", `-getmerge "$AT/in" got`, `cat "$AT"/in/* >got`, "", "", flat, anywhere, "", "same got"},
		{"appendToFile", `-appendToFile "$SRC"/* "$AT/out"`, `cat "$SRC"/* >>"$AT/out"`, "", "", flat, posix, "", "holds out"},
		{"moveFromLocal", `-moveFromLocal ../moved "$AT/out"`, "", `mv -r ../moved/ "$AT/out/"`, `move ../moved "$AT/out"`, all, "hdfs s3", `cp -rl "$SRC" moved`, "holds out"},
		{"checksum", `-checksum "$AT/in/*"`, "", "", "", flat, "hdfs", "", "lines MD5"},
		{"head", `-head "$AT/in/0000.txt"`, `head -c 1024 "$AT/in/0000.txt"`, "", `cat --head 1024 "$AT/in/0000.txt"`, "5KB 1GB", anywhere, "", `head -c 1024 "$WHOLE" | cmp - said`},
		{"tail", `-tail "$AT/in/0000.txt"`, `tail -c 1024 "$AT/in/0000.txt"`, `cat --tail 1024 "$AT/in/0000.txt"`, `cat --tail 1024 "$AT/in/0000.txt"`, "5KB 1GB", anywhere, "", `tail -c 1024 "$WHOLE" | cmp - said`},
		{"test", `-test -d "$AT/in"`, `env test -d "$AT/in"`, "", "", names, anywhere, "", "[ ! -s said ]"},
		listed("ls", `-ls -R "$AT/in"`, `ls -lR "$AT/in"`, `ls -r "$AT/in"`, `lsl --use-server-modtime "$AT/in"`, trees),
		listed("find", `-find "$AT/in" -name '*.txt'`, `find "$AT/in" -name '*.txt'`, `find "$AT/in" --name '*.txt'`, `lsf -R --include '*.txt' "$AT/in"`, trees),
		listed("stat", `-stat %n "$AT/in/*"`, `stat -c %n "$AT"/in/*`, "", "", names),
		{"du", `-du -s "$AT/in"`, `du -s "$AT/in"`, `du "$AT/in"`, `size "$AT/in"`, trees, anywhere, "", "[ -s said ]"},
		{"count", `-count "$AT/in"`, "", "", "", trees, anywhere, "", `grep -qw "$FILES" said`},
		changed("chmod", "-chmod -R 750", `chmod -R 750 "$AT/in"`, anywhere),
		changed("chown", `-chown -R "$(id -un)"`, `chown -R "$(id -un)" "$AT/in"`, posix),
		changed("setrep", "-setrep 1", "", "hdfs"),
		{"touch", `-touch "$AT/in/*"`, `touch "$AT"/in/*`, "", "", names, posix, "", `files in "$FILES"`},
		{"touchz", "-touchz " + each, "touch " + each, "", "", names, anywhere, `fs -mkdir "$ROOT/out"`, `files out "$FILES"`},
		{"mkdir", "-mkdir " + each, "mkdir " + each, "", "", names, anywhere, `fs -mkdir "$ROOT/out"`, `fs -ls "$ROOT/out" >said; lines ^d`},
		{"mv", `-mv "$AT/out/*" "$AT/to"`, `mv "$AT"/out/* "$AT/to"`, `mv -r "$AT/out/" "$AT/to/"`, `move "$AT/out" "$AT/to"`, names, anywhere, fill + `; fs -mkdir "$ROOT/to"`, "holds to"},
		{"rm", `-rm -skipTrash "$AT/out/*"`, `rm "$AT"/out/*`, `rm -r --force "$AT/out/"`, `delete "$AT/out"`, names, anywhere, fill, `[ -z "$(fs -ls -C "$ROOT/out/*")" ]`},
		{"rmr", `-rm -r -skipTrash "$AT/out"`, `rm -r "$AT/out"`, `rm -r --force "$AT/out/"`, `delete "$AT/out"`, trees, anywhere, fill, `[ -z "$(fs -ls -C "$ROOT/out/*")" ]`},
	}
}
