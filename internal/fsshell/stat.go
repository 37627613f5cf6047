package fsshell

import (
	"cmp"
	"io/fs"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"kozo/internal/store/resolve"
)

const (
	hdfsBlockSize  = 128 << 20
	otherBlockSize = 32 << 20
)

func (it item) isOnHDFS() bool { return strings.HasPrefix(it.Root, "hdfs:") }

func (it item) blockSize() int64 {
	switch {
	case !it.isOnHDFS():
		return cmp.Or(it.info.BlockSize, otherBlockSize)
	case it.isDir():
		return 0
	}
	return cmp.Or(it.info.BlockSize, hdfsBlockSize)
}

func (sh *shell) stat(args []string) error {
	format := "%y"
	if strings.Contains(args[0], "%") {
		if format, args = args[0], args[1:]; len(args) == 0 {
			return misuse("Not enough arguments: expected 1 but got 0")
		}
	}
	sh.eachBelow(args, sh.has("R"), func(it item) error {
		for rest := format; rest != ""; {
			var text string
			text, rest, _ = strings.Cut(rest, "%")
			if sh.printf("%s", text); rest != "" {
				sh.printf("%s", statField(it, rest[:1]))
				rest = rest[1:]
			}
		}
		sh.printf("\n")
		return nil
	})
	return nil
}

func statField(it item, letter string) string {
	switch info := it.info; letter {
	case "a":
		return strconv.FormatUint(uint64(toOctal(info.Mode)), 8)
	case "A":
		return permissions(info.Mode)
	case "b":
		return strconv.FormatInt(info.Size, 10)
	case "F":
		if info.IsDir() {
			return "directory"
		}
		return "regular file"
	case "g":
		return info.Group
	case "n":
		return it.Name()
	case "o":
		return strconv.FormatInt(it.blockSize(), 10)
	case "r":
		return strconv.Itoa(info.Replication)
	case "u":
		return info.Owner
	case "x", "y":
		return info.ModTime.UTC().Format(time.DateTime)
	case "X", "Y":
		return strconv.FormatInt(info.ModTime.UnixMilli(), 10)
	}
	return letter
}

func (sh *shell) test(args []string) error {
	switch {
	case len(sh.flags) == 0:
		return misuse("No test flag given")
	case len(sh.flags) > 1:
		return misuse("Only one test flag is allowed")
	}
	for _, it := range sh.expand(args) {
		if !it.exists || !sh.passes(it) {
			sh.status = statusFailure
		}
	}
	return nil
}

func (sh *shell) passes(it item) bool {
	switch {
	case sh.has("d"):
		return it.isDir()
	case sh.has("f"):
		return !it.isDir()
	case sh.has("s"):
		return it.info.Size > 0
	case sh.has("z"):
		return it.info.Size == 0
	case sh.has("r"):
		return sh.permits(it, 4)
	case sh.has("w"):
		return sh.permits(it, 2)
	}
	return true
}

// permits tests one of the three bits of a mode. On a cluster, the user's groups are taken to be those on this machine.
func (sh *shell) permits(it item, bit fs.FileMode) bool {
	if it.IsLocal() {
		return unix.Access(it.Path, uint32(bit)) == nil
	}
	switch {
	case resolve.IsEmbedded(it.Location), it.info.Owner == sh.resolver.Home(it.Location).Name():
		bit <<= 6
	case inGroup(it.info.Group):
		bit <<= 3
	}
	return it.info.Mode&bit != 0
}

func inGroup(name string) bool {
	group, err := user.LookupGroup(name)
	if err != nil {
		return false
	}
	id, _ := strconv.Atoi(group.Gid)
	mine, _ := os.Getgroups()
	return id == os.Getgid() || slices.Contains(mine, id)
}
