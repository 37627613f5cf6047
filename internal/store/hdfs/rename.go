package hdfs

import (
	"context"
	"errors"
	"io/fs"
)

// Rename implements store.Store.
func (s *Store) Rename(ctx context.Context, from, to string) error {
	return failed("rename", from+" to "+to, s.rename(ctx, from, to, false))
}

// rename is one step on the NameNode. Only a file may be told to replace, and it then replaces only a file.
func (s *Store) rename(ctx context.Context, from, to string, replace bool) error {
	tries := 0
	return s.call(ctx, func(c *session) error {
		c.mayReplace = replace
		err := c.Rename(from, to)
		if tries++; err == nil || transient(err) {
			return err
		}
		// An earlier try may have got through, even after this one began.
		if tries > 1 {
			if _, err := c.Stat(from); errors.Is(err, fs.ErrNotExist) {
				_, err = c.Stat(to)
				return err
			} else if err != nil {
				return err
			}
		}
		if errors.Is(c.vacant(to, replace), fs.ErrExist) {
			return fs.ErrExist // to the NameNode, a target of the other kind is a bare IOException
		}
		return err
	})
}

// vacant fails with fs.ErrExist if anything is at name, other than a file that may be replaced.
func (s *session) vacant(name string, replace bool) error {
	status, err := s.Stat(name)
	switch {
	case errors.Is(s.missingIfBelowFile(name, err), fs.ErrNotExist):
		return nil
	case err == nil && (status.IsDir() || !replace):
		return fs.ErrExist
	}
	return err
}
