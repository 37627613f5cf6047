package kozotest

import (
	"testing"
	"time"
)

// Patience bounds a wait for what is bound to happen, on a loaded machine. It only turns a hang into a failure.
const Patience = 2 * time.Minute

// Await calls check until it returns nil. After Patience, it fails the test with the last error.
func Await(tb testing.TB, check func() error) {
	tb.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		late := time.Now().After(deadline)
		err := check()
		if err == nil {
			return
		}
		if late {
			tb.Fatalf("after %v: %v", Patience, err)
		}
		time.Sleep(pause)
	}
}

// WithLeeway is for a verdict that kozo itself draws from the clock, such as a time-out or a finding of the doctor.
// A busy machine changes such a verdict if the job's times are short, and long ones would slow every run. So try
// multiplies its times by stretch, and an error of its fails the test only if it stays as they grow.
//
// try must return only what a stall can explain. A wrong output is for tb.Error, which is final.
func WithLeeway(tb testing.TB, try func(stretch int) error) {
	tb.Helper()
	const longest = 16
	for stretch := 1; ; stretch *= 4 {
		err := try(stretch)
		if err == nil {
			return
		}
		if stretch == longest || tb.Failed() {
			tb.Fatal(err)
		}
		tb.Logf("trying again with longer times, after: %v", err)
	}
}
