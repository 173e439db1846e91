package pulumicli

import (
	"errors"
	"os"
	"syscall"

	"github.com/stretchr/testify/require"
)

// Gate fixes the order in which resources reach the engine, which a program
// otherwise leaves to chance, without making one depend on another. The program
// stops at the resource that holds the gate's [Gate.Value] until [Run.Open].
type Gate struct{ pipe string }

// Gate makes a gate that serves once.
func (s *Stack) Gate() Gate {
	s.tb.Helper()
	dir, err := os.MkdirTemp(s.Dir, "gate")
	require.NoError(s.tb, err)
	g := Gate{pipe: dir + "/pipe"}
	require.NoError(s.tb, syscall.Mkfifo(g.pipe, 0o600))
	return g
}

// Value is an expression for the empty string.
func (g Gate) Value() Map { return Map{"fn::readFile": g.pipe} }

// Open waits for the program to reach a gate, and lets it through.
func (r *Run) Open(gate Gate) {
	r.stack.tb.Helper()
	r.Until("the program reached its gate", func() bool {
		pipe, err := os.OpenFile(gate.pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		if errors.Is(err, syscall.ENXIO) { // no reader yet
			return false
		}
		require.NoError(r.stack.tb, err)
		require.NoError(r.stack.tb, pipe.Close())
		return true
	})
}
