package shuffle

import "context"

// Merge prepares to read runs of one partition as one, with mem for its buffers. If they are too many to read at
// once, it first merges as few neighbours as it must into temp, and returns how many records that wrote.
func Merge(ctx context.Context, runs []Run, mem []byte, temp *Store) (merger *Merger, rewritten int64, err error) {
	for {
		need := 0
		for _, run := range runs {
			need += run.bufferSize()
		}
		fits := func(count int) bool { return count <= 2 || count <= maxInputs && need <= len(mem) }
		if fits(len(runs)) {
			return newMerger(runs, mem), rewritten, nil
		}
		var fewer []Run
		for len(runs) > 1 && !fits(len(fewer)+len(runs)) {
			count, used := 0, 0
			for count < min(len(runs), maxInputs) && (count < 2 || used+runs[count].bufferSize() <= len(mem)) {
				used += runs[count].bufferSize()
				count++
			}
			merged, records, err := rewrite(ctx, newMerger(runs[:count], mem), temp)
			if err != nil {
				return nil, rewritten, err
			}
			rewritten += records
			need += merged.bufferSize() - used
			fewer, runs = append(fewer, merged), runs[count:]
		}
		runs = append(fewer, runs...)
	}
}

func rewrite(ctx context.Context, m *Merger, store *Store) (run Run, records int64, err error) {
	writer := NewWriter(store)
	for frames := 0; m.next(); frames++ {
		if frames%cancelInterval == 0 && ctx.Err() != nil {
			return Run{}, records, context.Cause(ctx)
		}
		if err := writer.Append(m.current.data[m.current.at:]); err != nil {
			return Run{}, records, err
		}
		records += int64(m.copies())
	}
	if m.err != nil {
		return Run{}, records, m.err
	}
	run, _, err = writer.Finish()
	return run, records, err
}

// cancelInterval is how many frames go by between looks at a context.
const cancelInterval = 1 << 12
