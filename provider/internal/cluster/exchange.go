package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/readywatch/pulumi-kubernetes/await/link"
)

const (
	// writeGrace lets a write that is in flight finish after its operation is
	// cancelled, so that its result reaches state.
	writeGrace = 750 * time.Millisecond
	// Without pings, a dead connection looks like a slow server. An attempt gets
	// this long, and each retry twice as long as the last.
	firstUnpingedAttempt = 8 * time.Second
)

// exchange sends a request until the server judges it, and decodes the reply.
func (c *Cluster) exchange(ctx context.Context, writes bool, build func() *rest.Request, reply any) error {
	if err := c.Reach(ctx); err != nil {
		return err
	}
	limit := c.requestTimeout
	if limit == 0 && !c.link.Pinged() {
		limit = firstUnpingedAttempt
	}
	inDoubt := false // an earlier attempt may have taken effect
	return Retry(ctx, func() error {
		leave, err := c.queue.enter(ctx)
		if err != nil && !inDoubt {
			return unsentError{err}
		} else if err != nil {
			return err
		}
		body, err := c.attempt(ctx, writes, limit, build())
		leave()
		if inDoubt && apierrors.IsAlreadyExists(err) {
			return resentError{err}
		}
		inDoubt = inDoubt || !apierrors.IsTooManyRequests(err)
		if errors.Is(err, context.DeadlineExceeded) {
			c.link.CloseIdle() // they are likely as dead
			if c.requestTimeout == 0 {
				limit *= 2
			}
		}
		if err != nil {
			return err
		}
		if err := utiljson.Unmarshal(body, reply); err != nil {
			return fmt.Errorf("the reply from %s is not JSON: %w", c, err)
		}
		return nil
	}, outage)
}

func (c *Cluster) attempt(ctx context.Context, writes bool, limit time.Duration, request *rest.Request) ([]byte, error) {
	attempt, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	grace := time.Duration(0)
	if writes {
		grace = writeGrace
	}
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	if limit > 0 {
		var expire context.CancelFunc
		attempt, expire = context.WithTimeout(attempt, limit)
		defer expire()
	}

	// client-go would sleep through a Retry-After within the attempt's limit, and in its slot.
	body, err := link.Reply(request.MaxRetries(0).Do(attempt))
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		if login, ok := errors.AsType[*link.CredentialError](err); ok {
			return nil, fmt.Errorf("%w with no answer from the credential plugin %q", ctx.Err(), login.Command)
		}
		return nil, fmt.Errorf("%w with no reply from %s", ctx.Err(), c)
	}
	return body, err
}
