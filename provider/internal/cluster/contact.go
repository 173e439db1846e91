package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/readywatch/pulumi-kubernetes/await/link"
)

const (
	contactTimeout = 10 * time.Second
	// A verdict of unreachable stands for a while, so that a stack's resources
	// do not each spend contactTimeout.
	unreachableFor = 30 * time.Second
)

// UnreachableError means that the cluster has never answered this process.
type UnreachableError struct{ Cause error }

func (e *UnreachableError) Error() string { return e.Cause.Error() }

func (e *UnreachableError) Unwrap() error { return e.Cause }

// IsUnreachable reports whether err is an [UnreachableError].
func IsUnreachable(err error) bool {
	_, ok := errors.AsType[*UnreachableError](err)
	return ok
}

// contact remembers how the last attempt to reach the cluster went.
type contact struct {
	attempts singleflight.Group
	mu       sync.Mutex
	at       time.Time
	err      error
}

func (c *contact) recall() (known bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.at.IsZero() && (c.err == nil || time.Since(c.at) < unreachableFor), c.err
}

func (c *contact) remember(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.at, c.err = time.Now(), err
	return err
}

// Reach returns nil if the cluster has ever answered, and asks it if not. It
// precedes every request, so that no write is sent into the void and concurrent
// first requests share one connection.
func (c *Cluster) Reach(ctx context.Context) error {
	if c.broken != nil {
		return &UnreachableError{c.broken}
	}
	if known, err := c.contact.recall(); known {
		return err
	}
	// A login may be slow; that is not the server's time.
	if err := c.link.Authenticate(ctx); err != nil {
		if err = fmt.Errorf("cannot log in to %s: %w", c, err); ctx.Err() == nil {
			return c.contact.remember(&UnreachableError{err})
		}
		return err
	}
	attempt := c.contact.attempts.DoChan("", func() (any, error) {
		return nil, c.contact.remember(c.greet(context.WithoutCancel(ctx)))
	})
	select {
	case result := <-attempt:
		return result.Err
	case <-ctx.Done():
		return fmt.Errorf("%s has not answered yet: %w", c, ctx.Err())
	}
}

// String names the server, and where its address came from.
func (c *Cluster) String() string {
	return fmt.Sprintf("the cluster at %s (from %s)", c.client.Get().URL().Host, c.origin)
}

// greet accepts any answer, a refusal too, but for the 404 of a server that is
// not Kubernetes: every object would look deleted there.
func (c *Cluster) greet(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, contactTimeout)
	defer cancel()
	cause := fmt.Errorf("no answer within %s", contactTimeout)
	for pause := newBackoff(); ; {
		status, err := c.askVersion(ctx)
		if status == http.StatusNotFound {
			return fmt.Errorf("%s has no /version, so it is not a Kubernetes API server; check the address", c)
		}
		if err == nil {
			return nil
		}
		if failure, ok := errors.AsType[*url.Error](err); ok && ctx.Err() == nil {
			cause = failure.Err
		}
		if !link.Transient(err) || !pause.sleep(ctx, err) {
			return &UnreachableError{fmt.Errorf("cannot reach %s: %w; check that it is running and that this is "+
				"the right address, or set deleteUnreachable if it is gone for good", c, cause)}
		}
	}
}

func (c *Cluster) askVersion(ctx context.Context) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.client.Get().AbsPath("version").URL().String(), nil)
	if err != nil {
		return 0, err
	}
	response, err := c.link.HTTPClient().Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
