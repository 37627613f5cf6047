package builtin

import "kozo/internal/record"

// Identity passes each record on as it is.
func Identity(out record.Sink) record.Filter { return identity{out} }

type identity struct{ record.Sink }

func (identity) Close() error { return nil }
