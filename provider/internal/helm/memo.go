package helm

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// turn is a lock whose wait ends with a context.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) pass() { <-t }

// memo does each piece of work once. The zero value is ready.
type memo[V any] struct{ entries sync.Map }

type outcome[V any] struct {
	turn  turn
	at    time.Time
	value V
	err   error
}

// do keeps a success for good. A failure goes only to those who were waiting for
// it, and to none of them if it came of the worker's own cancellation.
func (m *memo[V]) do(ctx context.Context, key any, work func() (V, error)) (V, error) {
	called := time.Now()
	entry, _ := m.entries.LoadOrStore(fmt.Sprintf("%#v", key), &outcome[V]{turn: newTurn()})
	last := entry.(*outcome[V])
	if err := last.turn.take(ctx); err != nil {
		var none V
		return none, err
	}
	defer last.turn.pass()
	if last.at.After(called) || !last.at.IsZero() && last.err == nil {
		return last.value, last.err
	}
	value, err := work()
	if ctx.Err() == nil {
		last.at, last.value, last.err = time.Now(), value, err
	}
	return value, err
}
