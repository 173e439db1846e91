// Package pulumicli runs the real Pulumi CLI against a provider binary, apart
// from the user's own Pulumi home, credentials and clusters.
//
// Tests use a [Stack]. A [Workspace] is the part of one that needs no test.
package pulumicli

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

// StackName is the name of a workspace's only stack.
const StackName = "dev"

// pipeGrace bounds the wait for output that a killed CLI's children hold open.
const pipeGrace = 2 * time.Second

// Workspace is a scratch project, home and file:// backend.
type Workspace struct {
	// Dir is the project, where commands run. Home and TempDir are their HOME and TMPDIR.
	Dir, Home, TempDir string
	// Env is the commands' whole environment. Of this process's it has only PATH.
	Env []string

	cli string
}

// NewWorkspace lays a workspace out under root, which the caller removes.
func NewWorkspace(ctx context.Context, root string) (*Workspace, error) {
	tools, err := toolchain.Pulumi(ctx)
	if err != nil {
		return nil, err
	}
	w := &Workspace{
		Dir: filepath.Join(root, "project"), Home: filepath.Join(root, "home"), TempDir: filepath.Join(root, "tmp"),
		cli: filepath.Join(tools, "pulumi"),
	}
	backend := filepath.Join(root, "backend")
	w.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + w.Home,
		"TMPDIR=" + w.TempDir,
		"PULUMI_HOME=" + w.PulumiHome(),
		"PULUMI_BACKEND_URL=file://" + backend,
		"PULUMI_CONFIG_PASSPHRASE=scratch",
		"PULUMI_SKIP_UPDATE_CHECK=true",
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
		"PULUMI_IGNORE_AMBIENT_PLUGINS=true", // a provider on PATH would win over the installed one
		"PULUMI_DISABLE_REGISTRY_RESOLVE=true",
		"PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS=true",
		"PULUMI_DEBUG_COMMANDS=true", // for --event-log
	}
	for _, dir := range []string{w.Dir, w.PulumiHome(), w.TempDir, backend} {
		err = errors.Join(err, os.MkdirAll(dir, 0o700))
	}
	return w, err
}

// PulumiHome returns the commands' PULUMI_HOME.
func (w *Workspace) PulumiHome() string { return filepath.Join(w.Home, ".pulumi") }

// Command prepares the CLI in a process group of its own, as a shell would.
func (w *Workspace) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, w.cli, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.Dir, slices.Clone(w.Env), pipeGrace
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// Unlike a kill, a signal that the CLI handles lets it end its language host.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	endWithParent(cmd.SysProcAttr)
	return cmd
}
