package split

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"kozo/internal/problem"
	"kozo/internal/store"
)

// lister gathers the files of the inputs, in input order.
type lister struct {
	Settings
	files []file
	// walk is the folders being read, outermost first.
	walk []store.Location
}

func list(ctx context.Context, resolver store.Resolver, inputs []string, s Settings) ([]file, error) {
	if len(inputs) == 0 {
		return nil, problem.New(problem.Launch, "No input paths specified in job").WithFix("Name a file or a folder with -input.")
	}
	// Every wrong name is reported at once, and before any folder is read.
	var matches []store.Match
	var wrong []error
	for _, name := range inputs {
		found, err := expand(ctx, resolver, name)
		if err != nil {
			wrong = append(wrong, err)
		}
		matches = append(matches, found...)
	}
	if len(wrong) > 0 {
		return nil, &problem.Error{Kind: problem.Launch, Err: errors.Join(wrong...), Fix: problem.FixOf(wrong[0])}
	}
	l := lister{Settings: s}
	for _, m := range matches {
		var err error
		if m.Info.IsDir() {
			err = l.addFolder(ctx, m.Location)
		} else {
			err = l.addFile(m)
		}
		if err != nil {
			return nil, err
		}
	}
	return l.files, nil
}

// expand returns the visible files and folders that a name or a glob stands for, of which there must be some.
func expand(ctx context.Context, resolver store.Resolver, name string) ([]store.Match, error) {
	loc, err := store.ResolvePattern(ctx, resolver, name)
	if err != nil {
		return nil, err
	}
	all, err := store.Glob(ctx, loc)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, unreadable(loc.String(), err)
	}
	var visible []store.Match
	for _, m := range all {
		if !hidden(m.Location.Name()) {
			visible = append(visible, m)
		}
	}
	if len(visible) > 0 {
		return visible, nil
	}
	missing := problem.New(problem.Launch, "Input path does not exist: %s", loc).WithFix("%s", whyMissing(ctx, loc))
	if store.HasWildcard(loc.Path) {
		missing = problem.New(problem.Launch, "Input Pattern %s matches 0 files", loc).
			WithFix(`Check the pattern. To name a file that has one of * ? [ { in its name, put a \ before that character.`)
	}
	if h, ok := resolver.(hinter); ok {
		missing.Fix = cmp.Or(h.LocalHint(ctx, name), missing.Fix)
	}
	if len(all) > 0 {
		missing = missing.WithFix("%s is there, but a name that begins with _ or . is never input. Rename it, or link to it under another name.", all[0].Location)
	}
	return nil, missing
}

// hinter is a resolver that can tell when a missing name was meant for the local disk.
type hinter interface {
	LocalHint(ctx context.Context, name string) string
}

// whyMissing is the fix for a plain name that leads nowhere.
func whyMissing(ctx context.Context, loc store.Location) string {
	siblings, _ := loc.Store.List(ctx, loc.Parent().Path) // If the folder is missing too, the general advice stands.
	for _, info := range siblings {
		if info.Name == loc.Name() {
			return "It is a link whose target is missing. Repair the link, or name the target."
		}
	}
	return "Check the spelling, and the folder that a relative name starts from."
}

func hidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

func (l *lister) addFolder(ctx context.Context, dir store.Location) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := dir.Store.List(ctx, dir.Path)
	if err != nil {
		return unreadable(dir.String(), err)
	}
	l.walk = append(l.walk, dir)
	defer func() { l.walk = l.walk[:len(l.walk)-1] }()
	for _, info := range entries {
		if hidden(info.Name) {
			continue
		}
		loc := dir.Join(info.Name)
		if info.IsDir() {
			err = l.addSubfolder(ctx, loc, info.Link)
		} else {
			err = l.addFile(store.Match{Location: loc, Info: info})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *lister) addSubfolder(ctx context.Context, dir store.Location, isLink bool) error {
	switch {
	case l.Recursive && isLink && l.isWalking(dir):
		return unreadable(dir.String(), syscall.ELOOP)
	case l.Recursive:
		return l.addFolder(ctx, dir)
	case l.Format == Sequence:
		// The folder is taken for a MapFile, which keeps its records in a SequenceFile called data.
		data := dir.Join("data")
		if info, err := dir.Store.Stat(ctx, data.Path); err == nil {
			return l.addFile(store.Match{Location: data, Info: info})
		}
	case l.Format == Combine, l.Format == Text && l.IgnoreSubdirs:
		return nil
	}
	return problem.New(problem.Launch, "Not a file: %s", dir).
		WithFix("It is a folder inside an input folder. Read such folders too with -D mapreduce.input.fileinputformat.input.dir.recursive=true, or pick the files with a glob.")
}

// isWalking says whether a local folder is, under another name, one of those being read.
func (l *lister) isWalking(dir store.Location) bool {
	if !dir.IsLocal() {
		return false
	}
	target, err := os.Stat(dir.Path)
	return err == nil && slices.ContainsFunc(l.walk, func(outer store.Location) bool {
		info, err := os.Stat(outer.Path)
		return err == nil && os.SameFile(info, target)
	})
}

func (l *lister) addFile(m store.Match) error {
	uri := m.Location.String()
	switch mode := m.Info.Mode; {
	case mode.IsRegular():
		l.files = append(l.files, file{Match: m, uri: uri})
		return nil
	case mode&fs.ModeSymlink != 0:
		return problem.New(problem.Launch, "Input path does not exist: %s is a link that leads nowhere, or round in a cycle", uri).
			WithFix("Repair the link or remove it.")
	default:
		return problem.New(problem.Launch, "Not a file: %s is a pipe, a socket or a device", uri).
			WithFix("Maps read their input in pieces, and again after a failure. Save the data to a file, and name that.")
	}
}

func unreadable(uri string, err error) error {
	e := problem.New(problem.Launch, "cannot read input %s: %w", uri, err)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return e.WithFix("Get permission to read it, or leave it out of the input.")
	case errors.Is(err, syscall.ELOOP):
		return e.WithFix("Links on this path form a cycle. Remove the link that leads back.")
	}
	return e
}
