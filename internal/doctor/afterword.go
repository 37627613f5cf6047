package doctor

import (
	"kozo/internal/event"
	"kozo/internal/history"
	"kozo/internal/home"
)

// Afterword is the event.Printer that lets a run end with its findings. It costs nothing while the job runs.
type Afterword struct {
	submitted event.Submitted
	ended     event.Ended
}

// Print implements event.Printer.
func (a *Afterword) Print(e event.Event) {
	switch e := e.(type) {
	case event.Submitted:
		a.submitted = e
	case event.Ended:
		a.ended = e
	}
}

// Findings gives the text of each finding, once the job's history is closed. There are none for a job that was too short to
// have any, or that did not succeed and has said why already.
func (a *Afterword) Findings() []string {
	if a.ended.State != event.Succeeded || a.ended.Time.Sub(a.submitted.Time) < shortest {
		return nil
	}
	entry, err := home.Find(string(a.submitted.Job))
	if err != nil {
		return nil // The run has warned that its history is incomplete.
	}
	d := Diagnose(history.Load(entry))
	lines := make([]string, len(d.Findings))
	for i, f := range d.Findings {
		lines[i] = f.Text(d.Elapsed)
	}
	return lines
}
