package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/readywatch/pulumi-kubernetes/await/link"
)

const (
	// A read that takes longer has hung. After each one that does, the next gets
	// twice as long, so that a server that is only slow can still answer.
	basePatience, maxPatience = 5 * time.Second, 40 * time.Second

	metadataOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

type request struct {
	path, name, subresource string
	params                  url.Values
	accept                  string
	advisory                bool
}

// client makes single attempts at requests, and cures the link when one hangs.
type client struct {
	link     *link.Link
	rest     *rest.RESTClient
	limiter  flowcontrol.RateLimiter // the user's, or nil
	patience atomic.Int64
}

func newClient(l *link.Link) (*client, error) {
	c := &client{link: l}
	c.patience.Store(int64(basePatience))
	var err error
	c.rest, c.limiter, err = l.RESTClient(rest.NoWarnings{})
	return c, err
}

func (c *client) build(r request) *rest.Request {
	built := c.rest.Get().AbsPath(r.path).MaxRetries(0).SetHeader("Accept", cmp.Or(r.accept, "application/json"))
	if r.name != "" {
		built.Name(r.name) // refuses a name that would change the path
	}
	if r.subresource != "" {
		built.SubResource(r.subresource)
	}
	for name := range r.params {
		if value := r.params.Get(name); value != "" {
			built.Param(name, value)
		}
	}
	return built
}

func (c *client) stream(ctx context.Context, r request) (io.ReadCloser, error) {
	return c.build(r).Stream(ctx)
}

func (c *client) get(ctx context.Context, r request) ([]byte, error) {
	if err := c.link.Authenticate(ctx); err != nil {
		return nil, err
	}
	if c.limiter != nil {
		if err := c.limiter.Wait(ctx); err != nil {
			return nil, err
		}
	}
	patience, start := time.Duration(c.patience.Load()), time.Now()
	attempt, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	body, err := link.Reply(c.build(r).Do(attempt))
	hung := err != nil && ctx.Err() == nil && errors.Is(attempt.Err(), context.DeadlineExceeded)
	switch {
	case r.advisory: // logs and Events can be slow on a sound connection
	case hung:
		c.patience.Store(int64(min(2*patience, maxPatience)))
		c.link.Reconnect()
	case err == nil && time.Since(start) < basePatience/2:
		c.patience.Store(int64(basePatience))
	}
	if hung {
		return nil, fmt.Errorf("no answer within %s: %w", patience, attempt.Err())
	}
	return body, err
}
