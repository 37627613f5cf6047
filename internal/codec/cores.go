package codec

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/pierrec/lz4/v4"

	"kozo/internal/codec/bzip2"
)

// compressors are the working memory of one core. Each is made when it is first needed.
type compressors struct {
	bzip2                 *bzip2.Encoder
	deflate, shortDeflate *deflater
	lz4                   *lz4.Compressor
}

var cores atomic.Int64

// UseCores says how many pieces the process may compress at once, in place of one for each of the machine's cores.
// It has no effect once something has been compressed.
func UseCores(n int) { cores.Store(int64(n)) }

// idle holds the compressors that are not in use.
var idle = sync.OnceValue(func() chan *compressors {
	all := make(chan *compressors, cmp.Or(int(cores.Load()), runtime.GOMAXPROCS(0)))
	for range cap(all) {
		all <- new(compressors)
	}
	return all
})

// made returns *state, which it allocates the first time.
func made[T any](state **T) *T {
	if *state == nil {
		*state = new(T)
	}
	return *state
}
