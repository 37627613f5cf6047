//go:build (!linux || portable) && !darwin

package local

import "errors"

func renameNoReplace(int, string, int, string) error { return errors.ErrUnsupported }
