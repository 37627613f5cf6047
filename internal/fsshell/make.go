package fsshell

import (
	"errors"
	"io"
	"io/fs"
	"time"

	"kozo/internal/store"
	"kozo/internal/store/resolve"
)

// mkdir makes parents even without -p, as Hadoop 0.20 and 1.x did.
func (sh *shell) mkdir(args []string) error {
	sh.changeEach(sh.expand(args), func(it item) error {
		switch {
		case !it.exists:
			return it.Store.Mkdir(sh.ctx, it.Path)
		case !it.isDir():
			return store.ErrNotDir
		case !sh.has("p"):
			return fs.ErrExist
		}
		return nil
	})
	return nil
}

// provide makes /tmp or the user's home folder in the embedded store, when it is needed. Every cluster has them, yet
// scripts that set up a new one fail if they are there.
func (sh *shell) provide(it item) (item, error) {
	if it.exists || !resolve.IsEmbedded(it.Location) || it.Path != "/tmp" && it.Location != sh.resolver.Home(it.Location) {
		return it, nil
	}
	if err := it.Store.Mkdir(sh.ctx, it.Path); err != nil {
		return it, it.wrap(err)
	}
	return it.lookUp(sh.ctx)
}

func (sh *shell) touchz(args []string) error {
	sh.changeEach(sh.expand(args), func(it item) error {
		switch {
		case !it.exists:
			return sh.createEmpty(it)
		case it.isDir():
			return store.ErrIsDir
		case it.info.Size != 0:
			return errors.New("Not a zero-length file") //nolint:staticcheck // Hadoop's words
		}
		return it.Store.Change(sh.ctx, it.Path, store.Attributes{ModTime: time.Now()})
	})
	return nil
}

func (sh *shell) touch(args []string) error {
	when := time.Now()
	if stamp, ok := sh.flags["t"]; ok {
		var err error
		if when, err = time.ParseInLocation("20060102:150405", stamp, time.Local); err != nil {
			return misuse("Unable to parse the specified timestamp %s. The expected format is yyyyMMdd:HHmmss", stamp)
		}
	}
	sh.changeEach(sh.expand(args), func(it item) (err error) {
		if !it.exists {
			if sh.has("c") {
				return nil
			}
			err = sh.createEmpty(it)
		}
		if err == nil && (sh.has("m") || !sh.has("a")) {
			err = it.Store.Change(sh.ctx, it.Path, store.Attributes{ModTime: when})
		}
		return err
	})
	return nil
}

func (sh *shell) createEmpty(it item) error {
	if it.looksLikeDir() {
		return noParent(it)
	}
	return sh.write(it, store.CreateOptions{}, func(io.Writer) error { return nil })
}
