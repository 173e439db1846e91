package child

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCancellingReapsDescendants(t *testing.T) {
	AdoptOrphans()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer reader.Close()
	defer writer.Close()
	cmd := exec.CommandContext(ctx, "sh", "-c", "sleep 600 & echo $!; wait")
	cmd.Stdout = writer
	done := make(chan error)
	go func() { done <- Run(ctx, cmd) }()

	var grandchild int
	_, err = fmt.Fscan(reader, &grandchild)
	require.NoError(t, err)
	cancel()
	require.Error(t, <-done)
	assert.ErrorIs(t, syscall.Kill(grandchild, 0), syscall.ESRCH, "it is alive, or a zombie")
}

func TestADaemonThatHoldsTheOutputIsSparedAndNotAwaited(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "sleep 600 & echo $!")
	var output bytes.Buffer
	cmd.Stdout = &output
	require.NoError(t, Run(t.Context(), cmd))
	var daemon int
	_, err := fmt.Fscan(&output, &daemon)
	require.NoError(t, err)
	assert.NoError(t, syscall.Kill(daemon, syscall.SIGKILL))
}

func TestWhatAProgramLeftRunningIsReapedWhenItEnds(t *testing.T) {
	AdoptOrphans()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "sleep 0.1 >/dev/null & echo $!")
	var output bytes.Buffer
	cmd.Stdout = &output
	require.NoError(t, Run(t.Context(), cmd))
	var orphan int
	_, err := fmt.Fscan(&output, &orphan)
	require.NoError(t, err)
	assert.Eventually(t, func() bool { return syscall.Kill(orphan, 0) != nil }, 10*time.Second, 10*time.Millisecond, "it is a zombie")
}
