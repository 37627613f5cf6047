package staging

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"kozo/internal/store"
)

// Branch writes drafts in a hidden folder that another process has made, and fails unless that process's file called
// held is there. A receipt is the names in the draft's folder, with slashes between them.
func Branch(ctx context.Context, hidden store.Location, held string, disk Disk, handOver store.HandOver) (store.Drafter, error) {
	if _, err := hidden.Store.Stat(ctx, hidden.Join(held).Path); err != nil {
		return nil, err
	}
	return &branch{hidden, held, disk, handOver}, nil
}

type branch struct {
	hidden   store.Location
	held     string
	disk     Disk
	handOver store.HandOver
}

func (b *branch) Draft(attempt string) store.Draft {
	return &branchDraft{folder: folder{disk: b.disk, dir: b.hidden.Join(attempt)}, attempt: attempt, branch: b}
}

type branchDraft struct {
	folder
	attempt    string
	branch     *branch
	handedOver bool
}

func (d *branchDraft) Keep(ctx context.Context) error {
	entries, err := d.dir.Store.List(ctx, d.dir.Path)
	switch {
	case !d.made && errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case len(entries) == 0:
		return d.Discard(ctx)
	}
	if _, err := d.dir.Store.Stat(ctx, d.branch.hidden.Join(d.branch.held).Path); errors.Is(err, fs.ErrNotExist) {
		return errors.Join(fmt.Errorf("the job has ended: %w", err), d.Discard(ctx))
	}
	if err := d.disk.Sync(d.dir.Path); err != nil {
		return err
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	d.handedOver = true
	d.branch.handOver(d.attempt, []byte(strings.Join(names, "/")))
	return nil
}

func (d *branchDraft) Discard(ctx context.Context) error {
	if d.handedOver {
		return nil
	}
	err := d.folder.Discard(ctx)
	// A script that outlived its job may have made the hidden folder again. While the job lives, that is never empty.
	_ = d.dir.Store.Remove(context.WithoutCancel(ctx), d.branch.hidden.Path)
	return err
}

func (s *staging) Received(attempt string, receipt []byte) store.Draft {
	return &receivedDraft{folder{disk: s.backend, dir: s.hidden.Join(attempt)}, s, string(receipt)}
}

type receivedDraft struct {
	folder
	staging *staging
	receipt string
}

// Keep goes by the receipt and not by a listing, which on a shared mount may be out of date and so lose a file.
func (d *receivedDraft) Keep(ctx context.Context) error {
	if d.receipt == "" {
		return nil
	}
	if _, err := d.staging.makeOutput(ctx, nil); err != nil {
		return err
	}
	for name := range strings.SplitSeq(d.receipt, "/") {
		if name == "" || name == "." || name == ".." {
			return fmt.Errorf("the receipt for %s is damaged", d.dir.Name())
		}
		if err := d.staging.moveOne(ctx, path.Join(d.dir.Path, name), path.Join(d.staging.output, name), d.staging.lockAndMerge); err != nil {
			return err
		}
	}
	d.receipt = ""
	return nil // the emptied folder goes with the hidden one
}
