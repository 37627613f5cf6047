package hdfs

import (
	"testing"

	"kozo/internal/store/storetest"
)

func BenchmarkStore(b *testing.B) {
	storetest.Benchmark(b, func() (*Store, string) { return plain(b) })
}
