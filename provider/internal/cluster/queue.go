package cluster

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"
	"k8s.io/client-go/util/flowcontrol"
)

// maxInFlight bounds the requests that operations have open, whatever --parallel is.
// Waits have smaller bounds of their own.
const maxInFlight = 64

// queue holds requests back. Time in it counts against the operation, and not
// against one attempt.
type queue struct {
	limiter flowcontrol.RateLimiter // the user's, or nil
	slots   *semaphore.Weighted
}

type urgentKey struct{}

// Urgent lets requests pass the queue. It is for the few whose delay would lose an object or a lock.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgentKey{}, true) }

// enter returns when a request may be sent. Call leave when it has ended.
func (q queue) enter(ctx context.Context) (leave func(), err error) {
	if err := ctx.Err(); err != nil || ctx.Value(urgentKey{}) != nil {
		return func() {}, err
	}
	if q.limiter != nil {
		if err := q.limiter.Wait(ctx); err != nil {
			return nil, fmt.Errorf("waiting for a turn under kubeClientSettings.qps: %w", err)
		}
	}
	if err := q.slots.Acquire(ctx, 1); err != nil {
		return nil, fmt.Errorf("%w behind %d requests that the cluster has not answered", err, maxInFlight)
	}
	return func() { q.slots.Release(1) }, nil
}
