package workdir

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// MaxDiscoveredBytes is the size of the largest file that is shipped unasked.
	MaxDiscoveredBytes = 64 << 20
	maxScriptBytes     = 1 << 20
	// maxProbes bounds the names that one job looks up, and maxNamedFolders the folders in which one script's are.
	maxProbes       = 50_000
	maxNamedFolders = 8
)

// Discover returns the files in or below dir that the commands name, or that scripts name which are shipped from the
// local disk or themselves discovered. They are sorted by name, and none clashes with a shipped one. It looks names
// up and never lists a folder, so the size of dir does not matter.
func Discover(dir string, commands [][]string, shipped []File) []File {
	d := discovery{dir: dir, shipped: shipped, probed: map[string]fs.FileInfo{}, scanned: map[string]bool{}}
	for _, args := range commands {
		d.follow(mentionsInCommand(args), ".")
		for _, arg := range args {
			if !filepath.IsAbs(arg) {
				continue
			}
			// Such a script runs where it is, but its relative names still mean the caller's files.
			if info, err := os.Stat(arg); err == nil {
				d.scan(arg, arg, ".", info, false)
			}
		}
	}
	for _, file := range shipped {
		d.visit(file.Name, false)
	}
	slices.SortFunc(d.found, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return d.found
}

type discovery struct {
	dir     string
	shipped []File
	// probed is nil for a name that does not exist.
	probed  map[string]fs.FileInfo
	scanned map[string]bool
	found   []File
}

// follow looks for each name in the working folder, beside the script, and in the folders that the script names,
// since paths are often put together: os.path.join("data", "stop.txt").
func (d *discovery) follow(mentions []mention, beside string) {
	folders := slices.Compact([]string{".", beside})
	for i := 0; i < len(folders); i++ {
		for _, m := range mentions {
			name := path.Join(folders[i], m.name)
			if d.visit(name, m.run) && len(folders) < maxNamedFolders && !slices.Contains(folders, name) {
				folders = append(folders, name)
			}
		}
	}
}

// visit ships and scans what a clean name leads to, and reports whether that is a folder.
func (d *discovery) visit(name string, run bool) (isDir bool) {
	info := d.probe(name)
	if info == nil {
		return false
	}
	source, _ := d.sourceOf(name)
	d.scan(name, source, path.Dir(name), info, run)
	return info.IsDir()
}

func (d *discovery) scan(name, source, beside string, info fs.FileInfo, run bool) {
	if !info.Mode().IsRegular() || info.Size() > maxScriptBytes || d.scanned[name] {
		return
	}
	if text := readScript(source, info, run || hasScriptExtension(name)); text != "" {
		d.scanned[name] = true
		d.follow(mentionsInScript(name, text), beside)
	}
}

func (d *discovery) probe(name string) fs.FileInfo {
	info, seen := d.probed[name]
	if seen || len(d.probed) >= maxProbes || !filepath.IsLocal(name) {
		return info
	}
	d.probed[name] = nil
	source, shipped := d.sourceOf(name)
	if source == "" {
		return nil
	}
	info, err := os.Stat(source)
	if err != nil {
		return nil
	}
	if !shipped && info.Mode().IsRegular() && info.Size() <= MaxDiscoveredBytes {
		if unix.Access(source, unix.R_OK) != nil {
			return nil
		}
		d.found = append(d.found, File{Source: "file://" + source, Name: name, Writable: true})
	}
	d.probed[name] = info
	return info
}

// sourceOf returns the local path that a name in the working folder would come from, or "" if there is none.
func (d *discovery) sourceOf(name string) (source string, shipped bool) {
	for _, file := range d.shipped {
		rest, ok := strings.CutPrefix(name, file.Name)
		if !ok || rest != "" && rest[0] != '/' {
			continue
		}
		if local := file.localPath(); local != "" {
			return local + rest, true
		}
		return "", true
	}
	return filepath.Join(d.dir, name), false
}

// readScript returns a file's text if it is known to be a script or starts as one, and "" for data and binaries.
func readScript(source string, info fs.FileInfo, known bool) string {
	file, err := os.Open(source)
	if err != nil {
		return ""
	}
	defer file.Close()
	text := make([]byte, min(info.Size(), 512))
	if _, err := io.ReadFull(file, text); err != nil || bytes.IndexByte(text, 0) >= 0 {
		return ""
	}
	if !known && !bytes.HasPrefix(text, []byte("#!")) {
		return ""
	}
	rest, _ := io.ReadAll(io.LimitReader(file, maxScriptBytes))
	return string(text) + string(rest)
}
