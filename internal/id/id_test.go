package id

import "testing"

func TestParseAttempt(t *testing.T) {
	want := Attempt{Task{"job_1798883545408_0001", Reduce, 1234567}, 3}
	if got, err := ParseAttempt(want.String()); got != want || err != nil {
		t.Errorf("%s reads as %v, %v", want, got, err)
	}
	for _, text := range []string{"", want.Task.String(), want.String() + "\n", "attempt_1_1_x_0_0", "attempt_1_1_m_9999999999_0"} {
		if got, err := ParseAttempt(text); err == nil {
			t.Errorf("%q reads as %v", text, got)
		}
	}
}
