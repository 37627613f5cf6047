// Package spec is the file in which a job leaves what a replay of its tasks needs. It holds no secret.
package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"kozo/internal/conf"
	"kozo/internal/job"
	"kozo/internal/split"
	"kozo/internal/store"
)

const version = 1

// Spec is a job as it was run.
type Spec struct {
	// Conf has conf.Mask in place of each secret, and Masked names the properties that held one.
	Conf   *conf.Conf
	Masked []string
	// Memory, Slots and Scratch are as in job.Request.
	Memory  int64
	Slots   int
	Scratch string
	Scripts []Stamp
	Splits  []split.Split `json:"-"`
}

// stored is a Spec in JSON. A file is described once, however many splits it has.
type stored struct {
	Version int
	Spec
	Files []file
	// Pieces has four numbers for each piece: its split's rank, the index of its file, its start and its length.
	Pieces [][4]int64
}

type file struct {
	// URI is bytes because JSON would damage a name that is not UTF-8.
	URI            []byte
	Size           int64
	Seconds, Nanos int64
	split.Fingerprint
}

// Save writes a job's spec. shipped has the local paths of its shipped files.
func Save(path string, request *job.Request, splits []split.Split, shipped map[string]string) error {
	j, request := request.Job, request.Here()
	s := stored{Version: version, Spec: Spec{
		Conf: j.Conf.Clone(), Memory: request.Memory, Slots: request.Slots, Scratch: request.Scratch, Scripts: stampScripts(j, shipped),
	}}
	for name, value := range j.Conf.Masked() {
		if value != j.Conf.Get(name) {
			s.Conf.Set(name, value)
			s.Masked = append(s.Masked, name)
		}
	}
	slices.Sort(s.Masked)
	index := map[string]int{}
	for _, sp := range splits {
		for _, p := range sp.Pieces {
			at, known := index[p.URI]
			if !known {
				at, index[p.URI] = len(s.Files), len(s.Files)
				s.Files = append(s.Files, file{[]byte(withoutUser(p.URI)), p.FileSize, p.ModTime.Unix(), int64(p.ModTime.Nanosecond()), p.Fingerprint})
			}
			s.Pieces = append(s.Pieces, [4]int64{int64(sp.Rank), int64(at), p.Start, p.Length})
		}
	}
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// withoutUser drops the user and password from a URI.
func withoutUser(uri string) string {
	scheme, authority, path := store.SplitURI(uri)
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		return scheme + "://" + authority[at+1:] + path
	}
	return uri
}

// Load reads what Save wrote.
func Load(path string) (*Spec, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var s stored
	if err := json.Unmarshal(data, &s); s.Version != 0 && s.Version != version {
		return nil, fmt.Errorf("%s has format %d, and this kozo reads format %d", path, s.Version, version)
	} else if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if s.Conf == nil || slices.ContainsFunc(s.Pieces, func(p [4]int64) bool { return uint64(p[1]) >= uint64(len(s.Files)) }) {
		return nil, errors.New(path + " is damaged")
	}
	for i, p := range s.Pieces {
		if i == 0 || p[0] != s.Pieces[i-1][0] {
			s.Splits = append(s.Splits, split.Split{Rank: int(p[0])})
		}
		f, last := s.Files[p[1]], &s.Splits[len(s.Splits)-1]
		last.Pieces = append(last.Pieces, split.Piece{
			URI: string(f.URI), Start: p[2], Length: p[3], FileSize: f.Size, ModTime: time.Unix(f.Seconds, f.Nanos), Fingerprint: f.Fingerprint,
		})
	}
	return &s.Spec, nil
}
