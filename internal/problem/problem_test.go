package problem

import (
	"errors"
	"fmt"
	"testing"
)

func TestTheOutermostFixCounts(t *testing.T) {
	cause := fmt.Errorf("open: %w", New(Failure, "no ticket").WithFix("sign in"))
	for want, err := range map[string]error{
		"sign in":      New(Launch, "read the input: %w", cause),
		"name another": New(Launch, "read the input: %w", cause).WithFix("name another"),
		"":             New(Launch, "read the input: %w", errors.New("gone")),
	} {
		if got := FixOf(err); got != want || KindOf(err) != Launch {
			t.Errorf("%v: the fix is %q, not %q, and the kind %d", err, got, want, KindOf(err))
		}
	}
}
