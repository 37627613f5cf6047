//go:build !linux || portable

package local

import "os"

func startWriteBack(*os.File, int64, int64) {}

// fsyncReachesDisk is false on macOS, where only the far slower (*os.File).Sync empties the drive's cache.
const fsyncReachesDisk = false
