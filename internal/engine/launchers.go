package engine

import (
	"kozo/internal/launch"
	"kozo/internal/launch/k8s"
	"kozo/internal/launch/slurm"
	"kozo/internal/launch/yarn"
)

func launcherFor(engine string) launch.Launcher {
	return map[string]launch.Launcher{"yarn": yarn.Launch, "slurm": slurm.Launch, "k8s": k8s.Launch}[engine]
}
