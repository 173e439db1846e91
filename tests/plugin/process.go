package plugin

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/procfs"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/cmdutil"
)

// process is the plugin's process and its output.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr *stream
	exited         chan struct{}
}

func launch(ctx context.Context, path, engineAddress, dir string, env []string) (*process, error) {
	cmd := exec.CommandContext(ctx, path, engineAddress)
	p := &process{cmd: cmd, stdout: newStream(), stderr: newStream(), exited: make(chan struct{})}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, p.stdout, p.stderr
	cmd.Cancel = p.Kill
	cmd.WaitDelay = time.Second // a child of the plugin may hold its output open
	cmdutil.RegisterProcessGroup(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait()
	}()
	return p, nil
}

// PID returns the id of the process, which is also that of its group.
func (p *process) PID() int { return p.cmd.Process.Pid }

// Kill ends the process group at once.
func (p *process) Kill() error { return cmdutil.KillChildren(p.PID()) }

// Exited is closed when the process has ended.
func (p *process) Exited() <-chan struct{} { return p.exited }

// ExitCode waits for the process to end. It returns -1 if a signal ended it.
func (p *process) ExitCode() int {
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// Usage is what a process has used, without its children.
type Usage struct {
	CPU time.Duration
	// PeakMemory is the largest resident set so far, in bytes.
	PeakMemory uint64
}

// Usage measures the running process, on Linux. The figures that come with an
// exit status will not do: their peak includes the parent's memory at the fork.
func (p *process) Usage() (Usage, error) {
	proc, err := procfs.NewProc(p.PID())
	if err != nil {
		return Usage{}, err
	}
	status, err := proc.NewStatus()
	if err != nil {
		return Usage{}, err
	}
	// The process's own total counts in ticks of 10 ms.
	threads, err := procfs.AllThreads(p.PID())
	usage := Usage{PeakMemory: status.VmHWM}
	for _, thread := range threads {
		scheduled, threadErr := thread.Schedstat()
		usage.CPU, err = usage.CPU+time.Duration(scheduled.RunningNanoseconds), cmp.Or(err, threadErr) //nolint:gosec // 292 years
	}
	return usage, err
}

// Output returns what the plugin has printed, other than its port.
func (p *process) Output() string {
	_, afterPort, _ := strings.Cut(p.stdout.String(), "\n")
	return afterPort + p.stderr.String()
}

func (p *process) port() (int, error) {
	select {
	case <-p.stdout.hasLine:
	case <-p.exited:
	}
	line, _, _ := strings.Cut(p.stdout.String(), "\n")
	port, err := strconv.Atoi(strings.TrimSpace(line))
	if err != nil {
		return 0, fmt.Errorf("it printed %q instead of a port, and then %q", line, p.Output())
	}
	return port, nil
}

func (p *process) terminate() error {
	select {
	case <-p.exited:
		return nil
	default:
		cmdutil.InterruptChildren(p.PID())
	}
	select {
	case <-p.exited:
		return nil
	case <-time.After(grace):
		_ = p.Kill()
		<-p.exited
		return fmt.Errorf("the plugin was still running %s after an interrupt", grace)
	}
}

// stream collects one output of the process.
type stream struct {
	hasLine chan struct{}
	mu      sync.Mutex
	text    []byte
}

func newStream() *stream { return &stream{hasLine: make(chan struct{})} }

func (s *stream) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if bytes.ContainsRune(data, '\n') && !bytes.ContainsRune(s.text, '\n') {
		close(s.hasLine)
	}
	s.text = append(s.text, data...)
	return len(data), nil
}

func (s *stream) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.text)
}
