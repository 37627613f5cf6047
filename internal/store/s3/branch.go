package s3

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"kozo/internal/store"
)

// receipt is a draft as it travels to the job's process, which finds the side files for itself.
type receipt struct{ Files []receiptFile }

// receiptFile is a pending multipart upload, or else the bytes of a small file.
type receiptFile struct {
	Key, Signature string
	Upload         *string  `json:",omitempty"`
	ETags          []string `json:",omitempty"`
	Data           []byte   `json:",omitempty"`
}

// Branch implements store.Store.
func (s *Store) Branch(ctx context.Context, dir, tag string, handOver store.HandOver) (store.Drafter, error) {
	st := s.newStage(dir, tag)
	st.handOver = handOver
	if err := st.stillOpen(ctx); err != nil {
		return nil, failed("stat", st.hidden, err)
	}
	return st, nil
}

// stillOpen fails with fs.ErrNotExist once the job has begun to clear up.
func (st *stage) stillOpen(ctx context.Context) error {
	found, err := st.store.head(ctx, prefixOf(st.hidden))
	if err == nil && found == nil {
		return fs.ErrNotExist
	}
	return err
}

// putHidden writes an object in the hidden folder. The job deletes that folder's marker and then lists it, and a
// branch writes and then looks for the marker, so one of the two removes the object.
func (st *stage) putHidden(ctx context.Context, key string, data []byte) error {
	if st.handOver == nil {
		return st.store.put(ctx, object{key: key}, data, condition{})
	}
	ctx = context.WithoutCancel(ctx)
	err := st.store.put(ctx, object{key: key}, data, condition{})
	if err == nil {
		err = st.stillOpen(ctx)
	}
	if err != nil {
		_ = st.store.deleteKey(ctx, key) // the first error says why
	}
	return err
}

// giveAway is Keep on a branch.
func (d *draft) giveAway(ctx context.Context) error {
	var r receipt
	for _, f := range d.files {
		file := receiptFile{Key: f.key, Signature: f.signature, Upload: f.id, Data: f.buffer, ETags: make([]string, len(f.parts))}
		for _, part := range f.parts {
			file.ETags[*part.PartNumber-1] = *part.ETag
		}
		r.Files = append(r.Files, file)
	}
	if len(r.Files) == 0 {
		objects, err := d.stage.store.below(ctx, d.dir(), 2)
		if err != nil || len(objects) == 0 || len(objects) == 1 && *objects[0].Key == prefixOf(d.dir()) {
			return failed("list", d.dir(), err)
		}
	}
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	for _, f := range d.files {
		d.stage.forget(f)
	}
	d.files, d.kept = nil, true
	d.stage.handOver(d.attempt, encoded)
	return nil
}

func (st *stage) Received(attempt string, encoded []byte) store.Draft {
	return &receivedDraft{draft{stage: st, attempt: attempt}, encoded}
}

type receivedDraft struct {
	draft
	encoded []byte
}

// adopt makes the receipt's uploads the draft's own. A small file is written afresh if wanted, so that it is sent
// on if the job's process holds too many.
func (d *receivedDraft) adopt(ctx context.Context, smallToo bool) error {
	if len(d.encoded) == 0 {
		return nil
	}
	var r receipt
	if err := json.Unmarshal(d.encoded, &r); err != nil {
		return fmt.Errorf("the receipt for %s is damaged: %w", d.attempt, err)
	}
	d.encoded = nil
	for _, file := range r.Files {
		name, inside := strings.CutPrefix(file.Key, prefixOf(d.stage.dir))
		if !inside {
			return fmt.Errorf("the receipt for %s names %s, which is outside the output", d.attempt, file.Key)
		}
		if file.Upload == nil && !smallToo {
			continue
		}
		f, err := d.add(ctx, name)
		if err != nil {
			return err
		}
		if file.Upload != nil {
			f.resume(file)
			continue
		}
		if _, err := f.Write(file.Data); err != nil {
			return err
		}
		if err := f.Close(); err != nil {
			return err
		}
	}
	return nil
}

func (f *draftFile) resume(file receiptFile) {
	f.fail(fs.ErrClosed)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.signature, f.id, f.count, f.whole = file.Signature, file.Upload, int32(len(file.ETags)), true
	for i, etag := range file.ETags {
		f.parts = append(f.parts, types.CompletedPart{PartNumber: new(int32(i + 1)), ETag: &etag})
	}
}

func (d *receivedDraft) Keep(ctx context.Context) error {
	if err := d.adopt(ctx, true); err != nil {
		return err
	}
	return d.draft.Keep(ctx)
}

func (d *receivedDraft) Discard(ctx context.Context) error {
	if err := d.adopt(ctx, false); err != nil {
		return err
	}
	return d.draft.Discard(ctx)
}
