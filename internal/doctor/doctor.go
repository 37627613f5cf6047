package doctor

import "kozo/internal/history"

// Diagnose examines one job, which it does not change.
func Diagnose(job *history.Job) *Diagnosis {
	return describe(job)
}
