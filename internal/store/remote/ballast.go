package remote

import (
	"sync"
	"weak"
)

// Ballast is memory that is never touched, and so never resident. Records live outside Go's heap, which is therefore so
// small that the collector would run for every few megabytes of a client library's garbage: the HDFS library makes 2.5
// bytes of it for each that it sends. While a ballast is held, the collector runs a tenth as often. Unlike a higher
// GOGC, that costs a fixed amount of memory.
type Ballast [32 << 20]byte

var ballast struct {
	sync.Mutex
	weak.Pointer[Ballast]
}

// TakeBallast returns the process's one ballast, which lasts while anyone holds it.
func TakeBallast() *Ballast {
	ballast.Lock()
	defer ballast.Unlock()
	held := ballast.Value()
	if held == nil {
		held = new(Ballast)
		ballast.Pointer = weak.Make(held)
	}
	return held
}
