// Package web serves the live pages, from `kozo ui` and from every running job.
//
// A server reads jobs from their files, so any process of the user can serve any of the user's jobs. The page itself
// holds no data. To get any, it must prove that it has a token:
//
//	Authorization: Kozo hex(HMAC-SHA256(token, challenge))
//
// The challenge is random, lasts as long as the server, and comes with each 401. The token is in the fragment of the
// address, which no client sends. So whoever has the port next is sent nothing that will ever work again,
// unless the user opens an old address there: that server's own page can then read the token.
package web

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"kozo/internal/history"
	"kozo/internal/home"
	"kozo/internal/id"
	"kozo/internal/problem"
	"kozo/internal/report"
)

//go:embed live.js
var liveScript string

// logTail is how much of an attempt's stderr a page gets.
const logTail = 256 << 10

type server struct {
	key       secret
	challenge string
	// session is the token of `kozo ui`, which opens every job. It is empty in a job's process.
	session string
	library Library
	// served is told of each view that a page has been sent.
	served func(*report.View)
	// reading lets one history at a time into memory, which may be that of a running job.
	reading sync.Mutex
}

func (s *server) http() *http.Server {
	s.challenge = rand.Text()
	page := sync.OnceValue(func() report.Page { return report.NewPage("showLive();", "; connect-src 'self'", liveScript) })
	mux := http.NewServeMux()
	for _, path := range []string{"/{$}", "/jobtracker.jsp", "/jobdetails.jsp"} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.Header().Set("Content-Security-Policy", page().Policy+"; frame-ancestors 'none'")
			_ = page().Write(w, "kozo") // The browser has gone.
		})
	}
	mux.Handle("GET /api/jobs", s.guard(s.list))
	mux.Handle("GET /api/job", s.guard(s.view))
	mux.Handle("GET /api/log", s.guard(s.log))
	mux.Handle("POST /api/kill", s.guard(kill))
	return &http.Server{Handler: onlyLoopback(mux), ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
}

// onlyLoopback refuses another site's name that has been pointed at this machine. Any port will do, for tunnels.
func onlyLoopback(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		if host := (&url.URL{Host: r.Host}).Hostname(); host != loopback && host != "localhost" && host != "::1" {
			http.Error(w, "these pages answer only to "+loopback+" and localhost", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// An endpoint's job is empty only for the list.
type endpoint func(w http.ResponseWriter, r *http.Request, job id.Job) error

func (s *server) guard(next endpoint) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "same-origin" {
			http.Error(w, "another site's page may not ask this", http.StatusForbidden)
			return
		}
		job, tokens := id.Job(r.URL.Query().Get("jobid")), []string{s.session}
		if r.URL.Path != "/api/jobs" {
			if job == "" {
				http.Error(w, "the address has no jobid", http.StatusBadRequest)
				return
			}
			tokens = append(tokens, s.key.token(job))
		}
		if !slices.ContainsFunc(tokens, func(token string) bool {
			return token != "" && hmac.Equal([]byte(r.Header.Get("Authorization")), []byte(proof(token, s.challenge)))
		}) {
			w.Header().Set("WWW-Authenticate", "Kozo "+s.challenge)
			http.Error(w, "this needs a token", http.StatusUnauthorized)
			return
		}
		if err := next(w, r, job); errors.Is(err, home.ErrNoJob) || problem.KindOf(err) == problem.Usage {
			http.Error(w, err.Error(), http.StatusNotFound)
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
}

func proof(token, challenge string) string {
	return "Kozo " + hex.EncodeToString(sign([]byte(token), challenge))
}

func sign(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func sendJSON(w http.ResponseWriter, value any) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(value)
}

func (s *server) list(w http.ResponseWriter, _ *http.Request, _ id.Job) error {
	jobs, err := s.library.list()
	if err != nil {
		return err
	}
	for i := range jobs {
		jobs[i] = report.CleanSummary(jobs[i])
	}
	return sendJSON(w, jobs)
}

// read loads a job, and returns what digest makes of it.
func read[T any](ctx context.Context, s *server, name id.Job, digest func(*history.Job) T) (result T, err error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	job, err := s.library.load(ctx, name)
	if err != nil {
		return result, err
	}
	return digest(job), nil
}

func (s *server) view(w http.ResponseWriter, r *http.Request, name id.Job) error {
	view, err := read(r.Context(), s, name, report.New)
	if err != nil {
		return err
	}
	if s.served != nil {
		s.served(view)
	}
	return sendJSON(w, view)
}

func (s *server) log(w http.ResponseWriter, r *http.Request, name id.Job) error {
	wanted := r.URL.Query().Get("attempt")
	kept, err := read(r.Context(), s, name, func(job *history.Job) history.Log {
		if attempt := job.Attempt(wanted); attempt != nil {
			return job.Log(attempt)
		}
		return history.Log{}
	})
	if kept.Attempt == nil {
		return cmp.Or[error](err, problem.New(problem.Usage, "%s has no attempt %q", name, wanted))
	}
	var tail strings.Builder
	if kept.Size > logTail {
		fmt.Fprintf(&tail, "[`kozo logs %s` prints what came before]\n", wanted)
	}
	if err := kept.Copy(&tail, max(0, kept.Size-logTail)); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, err = io.WriteString(w, report.CleanText(tail.String()))
	return err
}

func kill(w http.ResponseWriter, r *http.Request, name id.Job) error {
	entry, err := home.Find(string(name))
	if err == nil {
		_, _, err = history.Kill(r.Context(), entry)
	}
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
