package worker

import "kozo/internal/event"

// usage is the machine's running totals: clock ticks over all cores, and bytes swapped.
type usage struct{ busy, waiting, total, swapped int64 }

// Load tells how busy the machine has been since the first call, which has nothing to tell yet.
func (w *Worker) Load() (event.HostLoad, bool) {
	now, ok := readUsage()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.baseline.total == 0 {
		w.baseline = now
	}
	ticks := float64(now.total - w.baseline.total)
	if !ok || ticks <= 0 {
		return event.HostLoad{}, false
	}
	return event.HostLoad{
		Busy: float64(now.busy-w.baseline.busy) / ticks, IOWait: max(float64(now.waiting-w.baseline.waiting)/ticks, 0),
		SwappedBytes: now.swapped - w.baseline.swapped,
	}, true
}
