//go:build linux && !portable

package script

import (
	"bytes"
	"testing"
	"time"
)

func TestReadingWhatThePipeHoldsIsProgress(t *testing.T) {
	r := shell(t.Context(), "while read line; do sleep 0.1; done", bytes.Repeat([]byte("line\n"), 15), time.Second)
	if r.err != nil {
		t.Errorf("a script that never paused for long ended with: %v", r.err)
	}
}
