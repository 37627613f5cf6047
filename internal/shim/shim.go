// Package shim writes a folder that scripts and client libraries take for an installation of Hadoop.
package shim

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"kozo/internal/problem"
)

// Layout is what the folder offers.
type Layout struct {
	// Commands go in bin. Scripts go in sbin, and also in bin, where Hadoop 0.20 and 1.x had them.
	Commands, Scripts []string
	// Version goes in the name of the streaming jar.
	Version string
}

// markName is one more link to the program, by which a later shim knows the links that it may replace.
const markName = ".kozo"

// emptyJar is a zip file with no entries.
const emptyJar = "PK\x05\x06" + "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"

// Write fills dir with links to program, and with placeholder jars. It changes nothing if a command there is not
// from an earlier shim, since that would break a real installation.
func Write(dir, program string, layout Layout) error {
	var links []string
	for _, name := range layout.Commands {
		links = append(links, filepath.Join(dir, "bin", name))
	}
	for _, name := range layout.Scripts {
		links = append(links, filepath.Join(dir, "bin", name), filepath.Join(dir, "sbin", name))
	}
	mark := filepath.Join(dir, markName)
	earlier, _ := os.Readlink(mark) // Without one, there is no earlier shim.
	links = append(links, mark)
	for _, link := range links {
		if err := checkReplaceable(link, program, earlier); err != nil {
			return err
		}
	}
	for _, link := range links {
		if err := writeLink(link, program); err != nil {
			return err
		}
	}
	for _, folder := range []string{"share/hadoop/tools/lib", "contrib/streaming"} {
		if err := writeJar(filepath.Join(dir, folder, "hadoop-streaming-"+layout.Version+".jar")); err != nil {
			return err
		}
	}
	return nil
}

func checkReplaceable(link, program, earlier string) error {
	if _, err := os.Lstat(link); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	target, err := os.Readlink(link)
	if err == nil && (target == program || target == earlier) {
		return nil
	}
	return problem.New(problem.Failure, "%s exists, and is not a link that kozo shim made", link).WithFix("Choose another folder for the shim")
}

func writeLink(link, program string) error {
	if err := os.MkdirAll(filepath.Dir(link), 0o777); err != nil {
		return err
	}
	if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Symlink(program, link)
}

// writeJar leaves a jar that is there already: kozo never opens it, so any will do.
func writeJar(name string) error {
	if _, err := os.Lstat(name); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return os.WriteFile(name, []byte(emptyJar), 0o666)
}
