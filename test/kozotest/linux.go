package kozotest

import "runtime"

// Linux reports whether the kozo under test uses Linux's own calls.
const Linux = runtime.GOOS == "linux" && buildTags != "portable"
