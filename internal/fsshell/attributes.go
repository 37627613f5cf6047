package fsshell

import (
	"cmp"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"kozo/internal/store"
)

const octalSticky = 0o1000

func toOctal(mode fs.FileMode) uint32 {
	if mode&fs.ModeSticky != 0 {
		return uint32(mode.Perm()) | octalSticky
	}
	return uint32(mode.Perm())
}

func fromOctal(bits uint32) *fs.FileMode {
	mode := fs.FileMode(bits).Perm()
	if bits&octalSticky != 0 {
		mode |= fs.ModeSticky
	}
	return &mode
}

// change applies attributes to the matches of patterns. Like chmod(1), it follows no link that it comes upon.
func (sh *shell) change(patterns []string, attributes func(item) store.Attributes) {
	sh.changeBelow(patterns, sh.has("R"), func(it item) error {
		if it.info.Link && it.parent != nil {
			return fs.SkipDir
		}
		return it.Store.Change(sh.ctx, it.Path, attributes(it))
	}, func(item) {})
}

func (sh *shell) chmod(args []string) error {
	apply, ok := parseMode(args[0])
	if !ok {
		return misuse("chmod : mode '%s' does not match the expected pattern.", args[0])
	}
	sh.change(args[1:], func(it item) store.Attributes {
		return store.Attributes{Mode: fromOctal(apply(toOctal(it.info.Mode), it.isDir()))}
	})
	return nil
}

// parseMode reads 644, 1777 or a list such as u+x,go=r.
func parseMode(text string) (apply func(old uint32, isDir bool) uint32, ok bool) {
	if regexp.MustCompile(`^\+?[01]?[0-7]{3}$`).MatchString(text) {
		bits, _ := strconv.ParseInt(text, 8, 32)
		return func(uint32, bool) uint32 { return uint32(bits) }, true
	}
	const clause = `([ugoa]*)([-+=])([rwxXt]+)`
	if !regexp.MustCompile(`^` + clause + `(,\s*` + clause + `)*,?$`).MatchString(text) {
		return nil, false
	}
	clauses := regexp.MustCompile(clause).FindAllStringSubmatch(text, -1)
	return func(old uint32, isDir bool) uint32 {
		mode := old
		for _, c := range clauses {
			// Unlike chmod(1), Hadoop obeys only the last clause that names a class of users.
			scope := scopeOf(c[1])
			mode = mode&^scope | applyClause(old, c[2], c[3], isDir || old&0o111 != 0)&scope
		}
		return mode
	}, true
}

func scopeOf(who string) (scope uint32) {
	for _, letter := range cmp.Or(who, "a") {
		scope |= map[rune]uint32{'u': 0o700, 'g': 0o070, 'o': 0o1007, 'a': 0o1777}[letter]
	}
	return scope
}

func applyClause(mode uint32, operator, what string, executable bool) uint32 {
	var bits uint32
	for _, letter := range what {
		if letter != 'X' || executable {
			bits |= map[rune]uint32{'r': 0o444, 'w': 0o222, 'x': 0o111, 'X': 0o111, 't': octalSticky}[letter]
		}
	}
	switch operator {
	case "+":
		return mode | bits
	case "-":
		return mode &^ bits
	}
	return bits
}

func isOwnerName(name string) bool {
	return regexp.MustCompile(`^[-+_./@a-zA-Z0-9]*$`).MatchString(name)
}

func (sh *shell) chown(args []string) error {
	owner, group, _ := strings.Cut(strings.TrimSpace(args[0]), ":")
	switch {
	case !isOwnerName(owner + group):
		return misuse("'%s' does not match expected pattern for [owner][:group].", args[0])
	case owner+group == "":
		return misuse("'%s' does not specify owner or group.", args[0])
	}
	sh.change(args[1:], func(item) store.Attributes { return store.Attributes{Owner: owner, Group: group} })
	return nil
}

func (sh *shell) chgrp(args []string) error {
	group := strings.TrimSpace(args[0])
	if group == "" || !isOwnerName(group) {
		return misuse("'%s' does not match expected pattern for group", args[0])
	}
	sh.change(args[1:], func(item) store.Attributes { return store.Attributes{Group: group} })
	return nil
}

func (sh *shell) setrep(args []string) error {
	copies, err := strconv.ParseInt(args[0], 10, 16)
	if err != nil || copies < 1 {
		return misuse("replication must be >= 1")
	}
	if sh.has("w") && copies > 1 {
		sh.Log("WARN", "-w is ignored: kozo does not wait for the copies to be made")
	}
	sh.changeBelow(args[1:], true, func(it item) error {
		if it.isDir() {
			return nil
		}
		return it.Store.Change(sh.ctx, it.Path, store.Attributes{Replication: int(copies)})
	}, func(it item) {
		if !it.isDir() {
			sh.printf("Replication %d set: %s\n", copies, it.name)
		}
	})
	return nil
}
