// Package cluster turns a provider's options into its one connection, and sends
// requests over it. No other package reads a kubeconfig.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/client-go/rest"

	"github.com/readywatch/pulumi-kubernetes/await/link"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/options"
)

// The limits that apply when a user sets only one of the two.
const (
	defaultQPS   = 50
	defaultBurst = 120
)

// Cluster is a connection. It is safe for concurrent use.
type Cluster struct {
	connection
	// broken is why the options give no connection.
	broken         error
	link           *link.Link
	client         *rest.RESTClient
	requestTimeout time.Duration
	queue          queue
	contact        contact
	discovery      discovery
}

// New prepares the connection that opts describe, and makes no request. If they
// describe none, the cluster is unreachable, and every request says why.
func New(opts options.Options) *Cluster {
	c := &Cluster{
		requestTimeout: time.Duration(opts.KubeClientSettings.Timeout) * time.Second,
		queue:          queue{slots: semaphore.NewWeighted(maxInFlight)},
	}
	if c.connection, c.broken = resolve(opts); c.broken == nil {
		c.broken = c.open(opts)
	}
	c.namespace = cmp.Or(opts.Namespace, c.namespace)
	return c
}

func (c *Cluster) open(opts options.Options) error {
	config := rest.CopyConfig(c.config)
	config.WarningHandlerWithContext = serverWarnings{hideDeprecations: opts.SuppressDeprecationWarnings}
	if limits := opts.KubeClientSettings; limits.QPS != 0 || limits.Burst != 0 {
		config.QPS, config.Burst = float32(cmp.Or(limits.QPS, defaultQPS)), cmp.Or(limits.Burst, defaultBurst)
	}
	var err error
	if c.link, err = link.New(config); err == nil {
		c.client, c.queue.limiter, err = c.link.RESTClient(config.WarningHandlerWithContext)
	}
	if err != nil {
		return fmt.Errorf("cannot use %s: %w", c.origin, err)
	}
	return nil
}

// Namespace is the namespace for objects that name none. It is empty when
// neither the options nor a usable kubeconfig give one.
func (c *Cluster) Namespace() string { return c.namespace }

// Link returns the connection pool, or nil if the options describe no connection.
func (c *Cluster) Link() *link.Link { return c.link }

// Credentials lists the secrets that the kubeconfig spells out.
func (c *Cluster) Credentials() []string {
	if c.config == nil {
		return nil
	}
	return []string{c.config.BearerToken, c.config.Password}
}

// Close ends the connection and any credential plugin.
func (c *Cluster) Close() {
	if c.link != nil {
		c.link.Close()
	}
}

// serverWarnings passes the API server's warnings to the operation that drew them.
type serverWarnings struct{ hideDeprecations bool }

func (w serverWarnings) HandleWarningHeaderWithContext(ctx context.Context, code int, _, text string) {
	const kubernetesWarning = 299
	if code == kubernetesWarning && (!w.hideDeprecations || !strings.Contains(text, "deprecated")) {
		report.Warnf(ctx, "the API server warns: %s", text)
	}
}
