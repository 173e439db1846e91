package pulumicli

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/require"
)

const (
	// commandLimit is under the provider's default timeout, so that a stuck wait fails its test with its output.
	commandLimit = 5 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// Run is a command under way. It is ended, if need be, when the test is.
type Run struct {
	stack    *Stack
	cmd      *exec.Cmd
	eventLog string
	output   bytes.Buffer
	done     chan struct{}
	ended    time.Time
	cutShort error
}

func (s *Stack) startLogged(args []string) *Run {
	log := filepath.Join(s.tb.TempDir(), "events.json")
	require.NoError(s.tb, os.WriteFile(log, nil, 0o600))
	return s.start(log, append(args, "--event-log", log))
}

func (s *Stack) start(eventLog string, args []string) *Run {
	ctx, cancel := context.WithTimeout(s.tb.Context(), commandLimit)
	r := &Run{stack: s, eventLog: eventLog, done: make(chan struct{})}
	r.cmd = s.Command(ctx, append([]string{"--non-interactive", "--color=never"}, args...)...)
	r.cmd.Stdout, r.cmd.Stderr = &r.output, &r.output
	s.tb.Cleanup(cancel)
	require.NoError(s.tb, r.cmd.Start())
	go func() {
		defer close(r.done)
		_ = r.cmd.Wait() // the exit code is part of the result
		r.ended, r.cutShort = time.Now(), ctx.Err()
	}()
	s.tb.Cleanup(func() {
		<-r.done
		if s.tb.Failed() {
			s.tb.Logf("$ pulumi %s\n%s", strings.Join(args, " "), &r.output)
		}
	})
	return r
}

// Wait waits for the command to end.
func (r *Run) Wait() Result {
	<-r.done
	require.NoError(r.stack.tb, r.cutShort, "the CLI did not finish")
	return Result{tb: r.stack.tb, ExitCode: r.cmd.ProcessState.ExitCode(), Output: r.output.String(), Ended: r.ended, Events: r.Events()}
}

// Running reports whether the command has yet to end.
func (r *Run) Running() bool {
	select {
	case <-r.done:
		return false
	default:
		return true
	}
}

// Until polls for a condition, and fails the test if the command ends first.
func (r *Run) Until(what string, done func() bool) {
	r.stack.tb.Helper()
	for running := true; !done(); time.Sleep(pollInterval) {
		require.True(r.stack.tb, running, "the CLI ended before %s", what)
		running = r.Running()
	}
}

// UntilSaid waits for a status line or another message that contains text.
func (r *Run) UntilSaid(text string) {
	r.stack.tb.Helper()
	r.Until("it said "+text, func() bool { return strings.Contains(r.Events().Messages().String(), text) })
}

// Interrupt presses Ctrl-C.
func (r *Run) Interrupt() {
	require.NoError(r.stack.tb, syscall.Kill(-r.cmd.Process.Pid, syscall.SIGINT))
}

// Kill sends SIGKILL to the CLI alone.
func (r *Run) Kill() { require.NoError(r.stack.tb, r.cmd.Process.Kill()) }

// Events returns the engine's events so far.
func (r *Run) Events() (events Events) {
	if r.eventLog == "" {
		return nil
	}
	log, err := os.ReadFile(r.eventLog)
	require.NoError(r.stack.tb, err)
	for line := range bytes.Lines(log[:bytes.LastIndexByte(log, '\n')+1]) {
		var event apitype.EngineEvent
		require.NoError(r.stack.tb, json.Unmarshal(line, &event))
		events = append(events, event)
	}
	return events
}
