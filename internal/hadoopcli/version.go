package hadoopcli

import (
	"fmt"

	"kozo/internal/version"
)

// HadoopVersion is the release of Hadoop whose behaviour kozo follows.
const HadoopVersion = "3.4.2"

// printVersion keeps the first line as Hadoop has it, since clients read the number there.
func printVersion([]string) int {
	fmt.Printf("Hadoop %s\nThis is kozo %s, standing in for Hadoop.\n", HadoopVersion, version.String())
	return 0
}
