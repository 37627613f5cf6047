package workdir

import (
	"archive/tar"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"kozo/internal/problem"
	"kozo/internal/store"
)

// Bundle is a job's files, made ready for workers on other machines. It holds a snapshot of those on the local disk,
// so that every worker gets the same bytes. Workers fetch the rest from their stores.
type Bundle struct {
	// Files are for Unbundle. Copy is relative to the bundle.
	Files []File
	dir   string
	// nodes are what dir holds.
	nodes []*node
}

// NewBundle copies the local files into the scratch folder, and checks that the others exist.
func NewBundle(ctx context.Context, resolver store.Resolver, scratch *Scratch, files []File) (*Bundle, error) {
	b := &Bundle{Files: slices.Clone(files)}
	var local []File
	for i, file := range files {
		from, err := resolver.Resolve(ctx, file.Source)
		if err == nil && !from.IsLocal() {
			b.Files[i].Source = from.String()
			_, err = from.Store.Stat(ctx, from.Path)
		}
		if err != nil {
			return nil, problem.New(problem.Launch, "ship %s: %w", file.Source, err).WithFix("%s", problem.FixOf(err))
		}
		if from.IsLocal() {
			b.Files[i].Copy = path.Join(strconv.Itoa(i), from.Name()) // an archive is known by its name
			local = append(local, File{Source: file.Source, Name: b.Files[i].Copy})
		}
	}
	cache, err := Ship(ctx, resolver, scratch, local)
	if err != nil {
		return nil, err
	}
	b.dir, b.nodes = cache.dir, cache.nodes[1:]
	return b, nil
}

// Send writes the snapshot as a tar archive.
func (b *Bundle) Send(w io.Writer) error {
	archive := tar.NewWriter(w)
	for _, n := range b.nodes { // not AddFS, which refuses a name that is not UTF-8
		if err := b.add(archive, n); err != nil {
			return err
		}
	}
	return archive.Close()
}

// add writes a folder or a file. The snapshot has no links.
func (b *Bundle) add(archive *tar.Writer, n *node) error {
	header := &tar.Header{Typeflag: tar.TypeDir, Name: n.path, Mode: int64(n.mode.Perm()), ModTime: n.modified, Format: tar.FormatGNU}
	if n.mode.IsDir() {
		return archive.WriteHeader(header)
	}
	file, err := os.Open(filepath.Join(b.dir, n.path))
	if err != nil {
		return err
	}
	defer file.Close()
	header.Typeflag, header.Size = tar.TypeReg, n.size
	if err = archive.WriteHeader(header); err == nil {
		_, err = io.Copy(archive, file)
	}
	return err
}

// Unbundle unpacks what Send wrote into a new folder, and returns a bundle's files as Ship takes them there.
func Unbundle(ctx context.Context, archive io.Reader, dir string, files []File) ([]File, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := untarStream(sink{ctx: ctx, root: root}, archive); err != nil {
		return nil, fmt.Errorf("receive the job's files: %w", err)
	}
	files = slices.Clone(files)
	for i, file := range files {
		if file.Copy != "" {
			files[i].Copy = store.LocalRoot + filepath.Join(dir, file.Copy)
		}
	}
	return files, nil
}
