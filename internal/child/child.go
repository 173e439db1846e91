// Package child runs other programs so that none outlives the work it was
// started for.
package child

import (
	"context"
	"errors"
	"os/exec"
	"time"
)

// pipeGrace bounds the wait for output that a program's descendants hold open.
const pipeGrace = 500 * time.Millisecond

// Run runs cmd, which must come from [exec.CommandContext] with ctx. When ctx
// ends first, the program and everything that it started are killed and reaped.
// A daemon left by a program that finished, such as a key agent, is spared,
// and reaped when it ends.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	isolate(cmd)
	cmd.WaitDelay = pipeGrace
	err := cmd.Run()
	switch {
	case cmd.Process == nil:
	case ctx.Err() != nil:
		_ = cmd.Cancel() // the program may have exited before the context ended
		reapGroup(cmd.Process.Pid)
	default:
		go reapGroup(cmd.Process.Pid)
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}
