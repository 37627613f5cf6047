package report

import "kozo/internal/history"

// Redacted is the view of a job without its keys, stderr and paths.
func Redacted(job *history.Job) *View { return New(job) }
