package helm

import (
	"context"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// helm3Offline is the version of Kubernetes that Helm 3's library assumes.
var helm3Offline = common.KubeVersion{Version: "v1.20.0", Major: "1", Minor: "20"}

// capabilities lays what the options give over what the cluster says.
func (c *Client) capabilities(ctx context.Context, ch *Chart, o RenderOptions) (caps *common.Capabilities, online bool, err error) {
	caps = common.DefaultCapabilities.Copy()
	var served *served
	if !o.Offline && (!o.ClientOnly || o.KubeVersion == "" || len(o.APIVersions) == 0) {
		if served, err = c.served(ctx); err != nil && (!cluster.IsUnreachable(err) || !c.canDoWithoutCluster(ch, o)) {
			return nil, false, fmt.Errorf("it needs the cluster's version and APIs: %w", err)
		}
	}
	apis := o.APIVersions
	if served != nil && len(apis) == 0 {
		apis = served.apis
	}
	// As with `helm template`, every built-in API version is said to be there too.
	caps.APIVersions = slices.Concat(caps.APIVersions, apis)
	switch {
	case o.KubeVersion != "":
		given, err := common.ParseKubeVersion(o.KubeVersion)
		if err != nil {
			return nil, false, fmt.Errorf("kubeVersion must be a version such as 1.34.0: %w", err)
		}
		caps.KubeVersion = common.KubeVersion{Version: given.String(), Major: given.Major, Minor: given.Minor}
	case served != nil:
		caps.KubeVersion = served.version
	case !o.Offline:
		if required := ch.Metadata.KubeVersion; required == "" || chartutil.IsCompatibleRange(required, helm3Offline.Version) {
			caps.KubeVersion = helm3Offline
		}
		report.Warnf(ctx, "there is no cluster to ask, so chart %q is rendered for Kubernetes %s", ch.Name(), caps.KubeVersion.Version)
	}
	return caps, served != nil && !o.ClientOnly, nil
}

// canDoWithoutCluster allows a guess only where no object depends on it: a wrong
// one could drop objects from the render, and so delete them.
func (c *Client) canDoWithoutCluster(ch *Chart, o RenderOptions) bool {
	return c.opts.RenderYamlToDirectory != "" ||
		o.ClientOnly && o.KubeVersion != "" && (c.cluster.Link() == nil || !mentions(ch.Chart, "APIVersions"))
}
