package worker

import (
	"kozo/internal/job"
	"kozo/internal/task"
)

// Reuse readies an idle worker for another run: it forgets the maps' output, and takes a probe and a variant of its
// job. The shipped files and the environment stay those of the first job.
func (w *Worker) Reuse(variant *job.Job, probe task.Probe) error {
	w.busy.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, slot := range w.slots {
		slot.SetMemory(0)
	}
	w.outputs, w.setup.Job, w.setup.Probe = &resident{}, variant, probe
	return w.setup.Runs.Clear()
}
