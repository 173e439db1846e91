package release

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
)

// Refresh reads a release and its objects. It returns no state if the release
// is gone, and its state with an error if it is not deployed.
func (c *Client) Refresh(ctx context.Context, call Call, old *State) (*State, error) {
	op, err := c.resume(ctx, call, old)
	if err != nil {
		return nil, err
	}
	defer op.end()
	last := op.installed()
	if last == nil {
		return nil, nil
	}
	state, err := op.stateOf(last, old.Inputs, old.digestOf(last))
	if err != nil {
		return nil, err
	}
	// Stored values stand in for the nulls that Helm may drop, but not for what someone's revision has removed.
	if state.Values = merged(nil, last.Config); last.Version == old.Status.Revision {
		state.Values = merged(old.Values, state.Values)
	}
	if last.Info.Status != common.StatusDeployed {
		return state, fmt.Errorf("revision %d of %s is %s; `helm history` says why", last.Version, op, last.Info.Status)
	}
	if state.Drift, err = op.kube.drift(last.Manifest); err != nil {
		return nil, err
	}
	return state, nil
}

// Import reads a release that has no stored state, and works out inputs for it. It returns nil if there is none.
func (c *Client) Import(ctx context.Context, call Call, id string) (*State, error) {
	namespace, name, qualified := strings.Cut(id, "/")
	if !qualified {
		namespace, name = c.Cluster.Namespace(), id
	}
	if chartutil.ValidateReleaseName(name) != nil || (qualified && namespace == "") {
		return nil, fmt.Errorf("%q is not the ID of a release; write <namespace>/<name>", id)
	}
	op, err := c.begin(ctx, call, spec{Name: name, Namespace: namespace})
	if err != nil {
		return nil, err
	}
	defer op.end()
	last := op.installed()
	if last == nil {
		return nil, nil
	}
	return op.stateOf(last, c.withDefaults(map[string]any{
		"name": name, "namespace": namespace, "values": merged(nil, last.Config),
		"chart": c.guessChart(last.Chart.Metadata), "version": last.Chart.Metadata.Version,
	}), "")
}

func (op *operation) installed() *releasev1.Release {
	if last := op.history.last(); last != nil && last.Info.Status != common.StatusUninstalled {
		return last
	}
	return nil
}

// guessChart looks for a chart beside the program, and then in the repositories that Helm knows. Helm does not record where one came from.
func (c *Client) guessChart(chart *chartv2.Metadata) string {
	versioned := chart.Name + "-" + chart.Version
	for _, path := range []string{versioned, versioned + ".tgz", chart.Name, chart.Name + ".tgz"} {
		if path != filepath.Base(path) {
			continue
		}
		if _, err := loader.Load(path); err == nil {
			return path
		}
	}
	if repository := c.Helm.RepositoryOf(chart.Name, chart.Version); repository != "" {
		return repository + "/" + chart.Name
	}
	return chart.Name
}
