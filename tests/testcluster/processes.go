package testcluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

const (
	etcd              = "etcd"
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"

	logLinesShown = 10
)

// launcherScript records its process id, which envtest does not reveal, and becomes the real program.
const launcherScript = `#!/bin/sh
echo $$ > "$0.pid"
exec "$0.real" "$@"
`

// guardScript waits for its input to close, which happens however this process
// ends. It then kills the launchers' process groups and removes the directory.
const guardScript = `read -r _
for file in "$1"/*.pid; do kill -s KILL -- "-$(cat "$file")"; done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }`

// processes ties the control plane's programs and files to the life of this process.
type processes struct {
	dir     string
	logs    map[string]*os.File
	running sync.WaitGroup
	kill    func() error
}

func newProcesses(ctx context.Context) (*processes, error) {
	etcdPath, err := toolchain.Etcd(ctx)
	if err != nil {
		return nil, err
	}
	kubernetes, err := toolchain.ControlPlane(ctx)
	if err != nil {
		return nil, err
	}
	p := &processes{logs: map[string]*os.File{}}
	if p.dir, err = os.MkdirTemp("", "readywatch-cluster-"); err != nil {
		return nil, err
	}
	if err := p.guard(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(p.dir))
	}
	err = errors.Join(
		p.install(etcd, etcdPath),
		p.install(apiServer, filepath.Join(kubernetes, apiServer)),
		p.install(controllerManager, filepath.Join(kubernetes, controllerManager)),
	)
	if err != nil {
		return nil, errors.Join(err, p.kill())
	}
	return p, nil
}

func (p *processes) guard() error {
	guard := detached("sh", "-c", guardScript, "guard", p.dir)
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return err
	}
	p.kill = sync.OnceValue(func() error { return p.trigger(guard, lifeline) })
	return guard.Start()
}

func (p *processes) trigger(guard *exec.Cmd, lifeline io.Closer) error {
	err := errors.Join(lifeline.Close(), guard.Wait())
	p.running.Wait()
	for _, log := range p.logs {
		err = errors.Join(err, log.Close())
	}
	return err
}

// detached makes a command with its own process group, which a terminal's Ctrl-C does not reach.
func detached(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func (p *processes) launcher(name string) string { return filepath.Join(p.dir, name) }

func (p *processes) install(name, program string) error {
	launcher := p.launcher(name)
	log, err := os.Create(launcher + ".log")
	if err != nil {
		return err
	}
	p.logs[name] = log
	return errors.Join(os.Symlink(program, launcher+".real"), toolchain.WriteScript(launcher, launcherScript))
}

func (p *processes) start(name string, args ...string) error {
	cmd := detached(p.launcher(name), args...)
	cmd.Stdout, cmd.Stderr = p.logs[name], p.logs[name]
	if err := cmd.Start(); err != nil {
		return err
	}
	// The guard may be triggered before the launcher has run.
	err := os.WriteFile(p.launcher(name)+".started.pid", fmt.Append(nil, cmd.Process.Pid), 0o600)
	p.running.Go(func() { _ = cmd.Wait() }) // it only ends by being killed
	return err
}

// lastLogLines returns the end of each program's log, to explain a failed start.
func (p *processes) lastLogLines() string {
	var text strings.Builder
	for _, name := range []string{etcd, apiServer, controllerManager} {
		log, err := os.ReadFile(p.logs[name].Name())
		if err != nil || len(log) == 0 {
			continue
		}
		lines := strings.Split(strings.TrimSpace(string(log)), "\n")
		fmt.Fprintf(&text, "\n%s:\n  %s", name, strings.Join(lines[max(0, len(lines)-logLinesShown):], "\n  "))
	}
	return text.String()
}
