// Package helm fetches and renders charts against the provider's own connection.
package helm

import (
	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/options"
)

// Client works on the charts of one provider. It is safe for concurrent use.
type Client struct {
	cluster *cluster.Cluster
	opts    options.Options
}

// NewClient makes no request, and reads no file.
func NewClient(c *cluster.Cluster, opts options.Options) *Client {
	return &Client{cluster: c, opts: opts}
}
