package worker

import (
	"strings"

	"kozo/internal/event"
	"kozo/internal/job"
	"kozo/internal/workdir"
)

// Files lists the files that the job ships, and those that its commands name without shipping them.
func Files(j *job.Job, uplink Uplink) []workdir.File {
	var files []workdir.File
	for _, shipped := range j.Shipped {
		files = append(files, workdir.File{Source: shipped.Source, Name: shipped.Name, Unpack: shipped.Unpack})
	}
	if j.Isolate {
		return files
	}
	var commands [][]string
	for _, stage := range j.Stages() {
		commands = append(commands, stage.Args)
	}
	found := workdir.Discover(j.Dir, commands, files)
	if len(found) > 0 {
		const shown = 10
		var names []string
		for _, file := range found[:min(len(found), shown)] {
			names = append(names, file.Name)
		}
		if len(found) > shown {
			names = append(names, "more")
		}
		uplink.Notify(event.Notice{Text: "shipping " + strings.Join(names, ", ") + ", which the job names; a Hadoop cluster would need -files"})
	}
	return append(files, found...)
}
