package fsshell

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"kozo/internal/problem"
	"kozo/internal/store"
)

// The trash has Hadoop's layout, so that a NameNode empties it: what is removed goes to .Trash/Current in the home
// folder, under its full path. -expunge renames Current after the time, and removes the folders that are old enough.
const (
	currentTrash     = "Current"
	checkpointLayout = "060102150405"
)

func (sh *shell) trashOf(loc store.Location) store.Location {
	return sh.resolver.Home(loc).Join(".Trash")
}

// trashInterval is how long removed files are kept. A NameNode's setting wins over the client's.
func (sh *shell) trashInterval(loc store.Location) (time.Duration, error) {
	if server, ok := loc.Store.(store.TrashKeeper); ok {
		if interval, err := server.TrashInterval(sh.ctx); err != nil || interval > 0 {
			return interval, err
		}
	}
	minutes, err := sh.conf.Float("fs.trash.interval", 0)
	const century = 100 * 365 * 24 * 60
	return time.Duration(min(minutes, century) * float64(time.Minute)), err
}

// moveToTrash returns false if there is no trash, or if it is in the trash already.
func (sh *shell) moveToTrash(it item) (bool, error) {
	trash := sh.trashOf(it.Location)
	if interval, err := sh.trashInterval(it.Location); err != nil || interval <= 0 || trash.Contains(it.Location) {
		return false, err
	}
	if it.Contains(trash) {
		return false, errors.New("cannot be moved to the trash, as it contains the trash")
	}
	if err := sh.makeTrash(trash); err != nil {
		return false, err
	}
	target, err := sh.placeInTrash(trash.Join(currentTrash), it.Path)
	if err == nil {
		err = it.Store.Mkdir(sh.ctx, target.Parent().Path)
	}
	if err != nil {
		return false, err
	}
	failures := sh.failures
	if err := sh.rename(it, item{Location: target, name: target.String()}); err != nil {
		return false, err
	}
	if sh.failures == failures {
		sh.Log("INFO", fmt.Sprintf("Moved: '%s' to trash at: %s", it.Location, target))
	}
	return true, nil
}

// makeTrash makes the trash private, since a file in it is no longer behind its own folders' permissions.
func (sh *shell) makeTrash(trash store.Location) error {
	if _, err := trash.Store.Stat(sh.ctx, trash.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := trash.Store.Mkdir(sh.ctx, trash.Path); err != nil {
		return err
	}
	return trash.Store.Change(sh.ctx, trash.Path, store.Attributes{Mode: fromOctal(0o700)})
}

// placeInTrash returns a free path for file below dir. A name that is in the way gets the time added to it.
func (sh *shell) placeInTrash(dir store.Location, file string) (store.Location, error) {
	names := strings.Split(file[1:], "/")
	for i, name := range names {
		next := dir.Join(name)
		for stamp := time.Now().UnixMilli(); ; stamp++ {
			info, err := next.Store.Stat(sh.ctx, next.Path)
			if errors.Is(err, fs.ErrNotExist) {
				return next.Join(strings.Join(names[i+1:], "/")), nil
			} else if err != nil {
				return next, err
			}
			if i < len(names)-1 && info.IsDir() && !info.Link {
				break
			}
			next = dir.Join(name + strconv.FormatInt(stamp, 10))
		}
		dir = next
	}
	return dir, nil
}

func (sh *shell) expunge([]string) error {
	root, err := sh.literal(cmp.Or(sh.flags["fs"], "/"))
	if err != nil {
		return err
	}
	if err := sh.guard(root); err != nil {
		return problem.New(problem.Failure, "kozo fs empties a local trash only when it is named").WithFix("Add -fs file:/// or -fs hdfs:///")
	}
	interval, err := sh.trashInterval(root.Location)
	if err != nil {
		return err
	}
	trash := sh.trashOf(root.Location)
	entries, err := trash.Store.List(sh.ctx, trash.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	now := time.Now()
	for _, entry := range entries {
		folder := trash.Join(entry.Name)
		stamp, _, _ := strings.Cut(entry.Name, "-")
		made, notCheckpoint := time.ParseInLocation(checkpointLayout, stamp, time.Local)
		switch {
		case entry.Name == currentTrash && !sh.has("immediate"):
			sh.fail(sh.checkpoint(folder, now))
		case entry.Name == currentTrash, notCheckpoint == nil && (sh.has("immediate") || now.Sub(made) > interval):
			sh.fail(folder.Store.RemoveAll(sh.ctx, folder.Path))
		}
	}
	return err
}

func (sh *shell) checkpoint(current store.Location, now time.Time) error {
	stamp := now.Format(checkpointLayout)
	for name, n := stamp, 1; ; name, n = stamp+"-"+strconv.Itoa(n), n+1 {
		if err := current.Store.Rename(sh.ctx, current.Path, current.Parent().Join(name).Path); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}
