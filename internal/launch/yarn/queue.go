package yarn

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"kozo/internal/show"
	"kozo/internal/store/remote"
)

// queuePoll is longer than a step of a start that meets no queue, so a reason that is given twice in a row is real.
const queuePoll = 4 * time.Second

// report is what the ResourceManager tells of an application.
type report struct {
	ID, State, Queue, Diagnostics string
	// RunningContainers counts the application master's.
	RunningContainers int
}

// watchQueue tells why an application waits, until it has all its containers. It asks the ResourceManager's web
// service, which costs no JVM. Where that wants a login, the user knows only that the application has not started.
func watchQueue(ctx context.Context, trackingURL string, s *settings, waiting func(reason string)) {
	url := strings.TrimSuffix(strings.Replace(trackingURL, "/proxy/", "/ws/v1/cluster/apps/", 1), "/")
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 30 * time.Second}
	for last := ""; remote.Sleep(ctx, queuePoll) == nil; {
		r, err := fetchReport(ctx, client, url)
		if err != nil || r.RunningContainers > s.request.Workers {
			return
		}
		reason := r.reason(s)
		if reason != "" && reason == last {
			waiting(reason)
		}
		last = reason
	}
}

func fetchReport(ctx context.Context, client *http.Client, url string) (report, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return report{}, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return report{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return report{}, fmt.Errorf("the ResourceManager answers %s", response.Status)
	}
	var answer struct{ App report }
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer)
	return answer.App, err
}

// reason is empty for an application that is not held up by its queue.
func (r report) reason(s *settings) string {
	switch {
	case r.State == "ACCEPTED" && r.RunningContainers < 1:
		// YARN puts the time before its reason, and figures that keep changing after it.
		_, why, _ := strings.Cut(r.Diagnostics, "] ")
		why, _, _ = strings.Cut(why, "Details :")
		return strings.TrimSuffix(fmt.Sprintf("YARN's queue %s has not started %s: %s", r.Queue, r.ID, strings.Join(strings.Fields(why), " ")), ": ")
	case r.State == "RUNNING":
		return fmt.Sprintf("YARN's queue %s has no room for %d of %s of %d MB and %s", r.Queue, s.request.Workers-max(r.RunningContainers-1, 0),
			show.Count(int64(s.request.Workers), "container"), s.containerMB, show.Count(int64(s.request.CPUs), "CPU"))
	}
	return ""
}
