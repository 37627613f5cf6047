// Package version says which build of kozo this is.
package version

import "runtime/debug"

// release is set by a release build: -ldflags '-X kozo/internal/version.release=v1.2.3'.
var release string

// String returns the release, or else the version that the Go tool stamped on this build.
func String() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
