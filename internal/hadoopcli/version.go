package hadoopcli

import (
	"fmt"
	"runtime/debug"
)

// HadoopVersion is the release of Hadoop whose behaviour kozo follows.
const HadoopVersion = "3.4.2"

// KozoVersion is the version that the Go tool stamped on this build.
func KozoVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

// version keeps the first line as Hadoop has it, since clients read the number there.
func version([]string) int {
	fmt.Printf("Hadoop %s\nThis is kozo %s, standing in for Hadoop.\n", HadoopVersion, KozoVersion())
	return 0
}
