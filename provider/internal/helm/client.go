// Package helm fetches and renders charts against the provider's own connection.
//
// It uses Helm's loader and template engine, but neither its settings nor its
// downloaders: those read the ambient kubeconfig, print, leave files behind and
// cannot be cancelled. Where Helm 3 and Helm 4 render a chart differently it
// follows Helm 3, which rendered the objects of existing stacks.
package helm

import (
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/kube"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/options"
)

func init() {
	// Helm would use the name of the executable, which users may change.
	kube.ManagedFieldsManager = "pulumi-resource-kubernetes"
	// Charts put this in labels, and branch on it.
	common.DefaultCapabilities.HelmVersion.Version = "v3.20"
}

// Client works on the charts of one provider. It is safe for concurrent use.
type Client struct {
	cluster  *cluster.Cluster
	opts     options.Options
	charts   memo[*chart.Chart]
	indexes  memo[index]
	features features
}

// NewClient makes no request, and reads no file.
func NewClient(c *cluster.Cluster, opts options.Options) *Client {
	return &Client{cluster: c, opts: opts, features: features{turn: newTurn()}}
}
