//go:build !linux || portable

package local

import (
	"io"
	"os"
)

func startWriteBack(*os.File, int64, int64) {}

func newDirectWriter(*os.File) io.WriteCloser { return nil }

// fsyncReachesDisk is false on macOS, where only the far slower (*os.File).Sync empties the drive's cache.
const fsyncReachesDisk = false
