package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"kozo/internal/problem"
)

func TestReportError(t *testing.T) {
	for _, test := range []struct {
		err    error
		status int
		text   string
	}{
		{exit(0), 0, ""},
		{exit(255), 255, ""},
		{errors.New("broken"), 1, "kozo: broken\n"},
		{fmt.Errorf("map 3: %w", context.Canceled), 130, "kozo: interrupted\n"},
		{fmt.Errorf("run: %w", problem.New(problem.Usage, "no input").WithFix("Add -input")), 2, "kozo: run: no input\n  fix: Add -input\n"},
	} {
		var text strings.Builder
		if status := reportError(&text, test.err); status != test.status || text.String() != test.text {
			t.Errorf("%v: status %d and %q, want %d and %q", test.err, status, &text, test.status, test.text)
		}
	}
}
