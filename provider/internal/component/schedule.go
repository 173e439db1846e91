package component

import (
	"context"
	"slices"
	"time"
)

// stall is longer than a Service waits for more work to arrive.
const stall = 3 * time.Second

// schedule runs the tasks 0 to len(after)-1, each after the earlier ones that after
// lists for it, until all are done or one fails.
//
// A task may hold its slot until an earlier one is done, listed or not. So no more
// are sent than the engine has slots, lowest first: the first that is unfinished
// then always has one. When none has finished for a while, the next in order is
// sent as well. It queues, which is how waits learn that the slots are full.
func schedule(ctx context.Context, after [][]int, slots int, run func(context.Context, int) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type outcome struct {
		task int
		err  error
	}
	q, outcomes, running := newQueue(after), make(chan outcome, len(after)), 0
	start := func() {
		task := q.take()
		running++
		go func() { outcomes <- outcome{task, run(ctx, task)} }()
	}
	stalled := time.NewTimer(stall)
	defer stalled.Stop()
	for left := len(after); left > 0; {
		for running < slots && len(q.ready) > 0 {
			start()
		}
		select {
		case o := <-outcomes:
			if o.err != nil {
				return o.err
			}
			q.finish(o.task)
			running, left = running-1, left-1
			stalled.Reset(stall)
		case <-stalled.C:
			if running == slots && q.nextIsInOrder() {
				start()
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// queue knows which tasks may start.
type queue struct {
	ready     []int // sorted
	taken     []bool
	unmet     []int
	followers [][]int
}

func newQueue(after [][]int) *queue {
	q := &queue{taken: make([]bool, len(after)), unmet: make([]int, len(after)), followers: make([][]int, len(after))}
	for task, earlier := range after {
		for _, other := range earlier {
			q.followers[other] = append(q.followers[other], task)
		}
		if q.unmet[task] = len(earlier); len(earlier) == 0 {
			q.ready = append(q.ready, task)
		}
	}
	return q
}

func (q *queue) take() int {
	task := q.ready[0]
	q.ready, q.taken[task] = q.ready[1:], true
	return task
}

func (q *queue) finish(task int) {
	for _, follower := range q.followers[task] {
		if q.unmet[follower]--; q.unmet[follower] == 0 {
			at, _ := slices.BinarySearch(q.ready, follower)
			q.ready = slices.Insert(q.ready, at, follower)
		}
	}
}

// nextIsInOrder reports whether a task is ready that would overtake none.
func (q *queue) nextIsInOrder() bool {
	return len(q.ready) > 0 && q.ready[0] == slices.Index(q.taken, false)
}
