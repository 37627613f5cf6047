package shuffle

import (
	"sync"
	"time"
)

const (
	// minPacked is the smallest block that is worth compressing or timing.
	minPacked = 4 << 10
	// One block in probeInterval is compressed in any case, to see how the data has changed.
	probeInterval = 64
	// memoryBytes is about how much of the past counts. It is more than a socket's buffer takes without waiting.
	memoryBytes = 32 << 20
)

// Packer decides whether blocks are compressed on their way: when the time that the network would save is more than
// compressing and decompressing take. The zero value is ready, and safe for concurrent use.
type Packer struct {
	mu     sync.Mutex
	blocks int
	// The means are for each byte: the time to send it, the time to compress it, and what is left of it then.
	sending, packing, ratio mean
}

// mean is a weighted mean that forgets old samples.
type mean struct{ total, bytes float64 }

func (m *mean) add(amount float64, bytes int) {
	keep := max(1-float64(bytes)/memoryBytes, 0)
	m.total, m.bytes = m.total*keep+amount, m.bytes*keep+float64(bytes)
}

func (m *mean) value() float64 { return m.total / max(m.bytes, 1) }

func (p *Packer) worthTrying(size int) bool {
	if size < minPacked {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.blocks++
	return p.blocks%probeInterval == 1 || p.sending.value()*(1-p.ratio.value()) > 2*p.packing.value()
}

func (p *Packer) packed(size, to int, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.packing.add(float64(took), size)
	p.ratio.add(float64(to), size)
}

func (p *Packer) sent(size int, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sending.add(float64(took), size)
}
