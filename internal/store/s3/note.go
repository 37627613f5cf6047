package s3

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"kozo/internal/store"
)

// notesName is the folder, in the hidden one, where branches note their uploads, each under its signature. S3 does
// not tell who began a pending upload, so these notes are how a job tells a lost worker's from another job's.
const notesName = ".uploads"

// note is written with no id before an upload begins, and again with the id before any part is sent.
type note struct {
	Key    string
	Upload *string
}

func (st *stage) beginNoted(ctx context.Context, o object) (*string, error) {
	write := func(id *string) error {
		encoded, err := json.Marshal(note{o.key, id})
		if err != nil {
			return err
		}
		return st.putHidden(ctx, keyOf(path.Join(st.hidden, notesName, o.signature)), encoded)
	}
	if err := write(nil); err != nil {
		return nil, err
	}
	id, err := st.store.begin(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := write(id); err != nil {
		_ = st.store.abortUpload(ctx, o.key, id) // the first error says why
		return nil, err
	}
	return id, nil
}

// abortNoted ends the upload that an object of the hidden folder notes, if it is a note.
func (st *stage) abortNoted(ctx context.Context, found types.Object) error {
	if path.Dir("/"+*found.Key) != path.Join(st.hidden, notesName) {
		return nil
	}
	file, err := st.store.Open(ctx, "/"+*found.Key)
	if err != nil {
		return ignoreMissing(err)
	}
	defer file.Close()
	encoded, err := io.ReadAll(store.Reader(file))
	if err != nil {
		return err
	}
	var n note
	if err := json.Unmarshal(encoded, &n); err != nil {
		return fmt.Errorf("read %s: %w", *found.Key, err)
	}
	if n.Upload == nil {
		st.store.abortStrays(ctx, n.Key, "", *found.LastModified)
		return nil
	}
	return st.store.abortUpload(ctx, n.Key, n.Upload)
}
