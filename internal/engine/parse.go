package engine

import (
	"os"

	"kozo/internal/conf"
	"kozo/internal/job"
)

// Parse reads a job's options against the current folder and the site's Hadoop configuration.
func Parse(args []string, face job.Face) (*job.Request, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	site, err := conf.LoadSite(os.Getenv)
	if err != nil {
		return nil, err
	}
	return job.Parse(args, face, dir, site)
}
