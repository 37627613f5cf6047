// Package yarn gets workers from YARN. They are the mappers of a streaming job that the cluster's own client submits,
// so whoever can run Hadoop Streaming can start them, with the same ticket and queue and no administrator.
package yarn

import (
	"context"
	"fmt"
	"time"

	"kozo/internal/launch"
)

// Launch is the launch.Launcher for YARN.
func Launch(ctx context.Context, request *launch.Request) (launch.Run, error) {
	settings, err := newSettings(request)
	if err != nil {
		return nil, err
	}
	client, err := findClient(settings.job)
	if err != nil {
		return nil, err
	}
	staging := stagingFolder(ctx, settings.job)
	return func(ctx context.Context, host launch.Host) error {
		application, err := submit(client, settings, staging, host)
		if err != nil {
			return fmt.Errorf("submit the workers to YARN: %w", err)
		}
		defer application.sweep()
		return follow(ctx, application, settings, host)
	}, nil
}

const logPoll = 250 * time.Millisecond

// follow passes on what the client and the ResourceManager say, until ctx is done or the application has ended.
func follow(ctx context.Context, application *application, settings *settings, host launch.Host) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	said := &transcript{
		log:     host.Log(),
		waiting: host.Waiting,
		tracked: func(url string) { go watchQueue(ctx, url, settings, host.Waiting) },
	}
	for tick := time.Tick(logPoll); ; {
		select {
		case <-tick:
			if said.read(application.log); said.hopeless {
				return said.failure()
			}
		case <-ctx.Done():
			said.read(application.log)
			return nil
		case <-application.ended:
			said.read(application.log)
			return said.failure()
		}
	}
}
