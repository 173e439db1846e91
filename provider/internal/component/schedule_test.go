package component

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each task holds a slot until some earlier tasks are done, of which the scheduler knows only a few.
func TestWhatSucceedsInOrderSucceedsWithAnySlots(t *testing.T) {
	for seed := range uint64(300) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			tasks, slots := 1+random.IntN(30), 1+random.IntN(5)
			after, needs := make([][]int, tasks), make([][]int, tasks)
			done, work := make([]chan struct{}, tasks), make([]time.Duration, tasks)
			for task := range tasks {
				done[task], work[task] = make(chan struct{}), time.Duration(random.IntN(2000))*stall/1000
				for range min(task, random.IntN(3)) {
					after[task], needs[task] = append(after[task], random.IntN(task)), append(needs[task], random.IntN(task))
				}
			}
			engine := make(chan struct{}, slots)
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			require.NoError(t, schedule(ctx, after, slots, func(ctx context.Context, task int) error {
				for _, earlier := range after[task] {
					select {
					case <-done[earlier]:
					default:
						return errors.New("started too early")
					}
				}
				engine <- struct{}{}
				defer func() { <-engine }()
				for _, earlier := range needs[task] {
					select {
					case <-done[earlier]:
					case <-ctx.Done():
						return ctx.Err()
					}
				}
				time.Sleep(work[task])
				close(done[task])
				return nil
			}), "seed %d", seed)
		})
	}
}

func TestAStallQueuesOneMoreTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		began, started := time.Now(), map[int]time.Duration{}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		err := schedule(ctx, make([][]int, 5), 2, func(ctx context.Context, task int) error {
			mu.Lock()
			started[task] = time.Since(began)
			mu.Unlock()
			<-ctx.Done()
			return ctx.Err()
		})
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		synctest.Wait()
		assert.Equal(t, map[int]time.Duration{0: 0, 1: 0, 2: stall}, started)
	})
}

func TestAFailureEndsTheOtherTasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failure := errors.New("the engine has gone")
		err := schedule(t.Context(), [][]int{nil, nil, {1}}, 8, func(ctx context.Context, task int) error {
			assert.NotEqual(t, 2, task)
			if task == 0 {
				<-ctx.Done()
			}
			return failure
		})
		assert.ErrorIs(t, err, failure)
	})
}
