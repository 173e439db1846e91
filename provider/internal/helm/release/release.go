// Package release manages one Helm release as one resource. It works on plain
// JSON trees, and knows nothing of gRPC or of secret marks.
//
// Helm's own actions decide what happens and in which order, so that the helm
// CLI can work on the result. They are given a Kubernetes client that writes
// through the provider's connection and waits with its waiter, and a storage
// that marks each revision with the resource that made it.
package release

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/provider/options"
)

// Client works on the releases of one provider. It is safe for concurrent use.
type Client struct {
	Cluster *cluster.Cluster
	// Waiter may be nil only if the cluster has no link.
	Waiter  *await.Waiter
	Objects *object.Client
	Helm    *helm.Client
	Options options.Options
	// Learn is shown each object of a release, so that a Secret's data stays out of messages.
	Learn func(*unstructured.Unstructured)
	// Checked maps a URN to the *helm.Chart that its Check loaded, until the calls that follow have used it.
	Checked *sync.Map
}

// Call holds what the engine says about a call, besides the properties.
type Call struct {
	URN     string
	Preview bool
	// Timeout is the resource's customTimeouts entry, or zero.
	Timeout       time.Duration
	IgnoreChanges []value.Path
}

// State is what a stack stores of a release.
type State struct {
	// Inputs are the checked inputs.
	Inputs map[string]any `json:"-"`
	// Values are those that the release has, which may be more than its inputs give.
	Values        map[string]any      `json:"values"`
	Status        Status              `json:"status"`
	ResourceNames map[string][]string `json:"resourceNames"`
	// Digest stands for the files of the chart that was deployed. It is empty if others deployed it.
	Digest string `json:"__chartDigest,omitempty"`
	// Drift says, by object, what the last refresh found to be wrong.
	Drift map[string]string `json:"drift,omitempty"`
}

// Status describes a release's latest revision.
type Status struct {
	Name       string `json:"name"`
	Namespace  string `json:"namespace"`
	Revision   int    `json:"revision"`
	Status     string `json:"status"`
	Chart      string `json:"chart"`
	Version    string `json:"version"`
	AppVersion string `json:"appVersion"`
}

// ID is the resource's ID.
func (s *State) ID() string { return s.Status.Namespace + "/" + s.Status.Name }

// ParseState reads a resource's outputs, given the inputs that were stored with them.
func ParseState(outputs, inputs map[string]any) (*State, error) {
	state := &State{Inputs: shaped(inputs)}
	if err := recode(known(outputs), state); err != nil {
		return nil, fmt.Errorf("the release's stored state cannot be read: %w", err)
	}
	spec, err := parseSpec(state.Inputs)
	state.Status.Name = cmp.Or(state.Status.Name, spec.Name)
	state.Status.Namespace = cmp.Or(state.Status.Namespace, spec.Namespace)
	state.Status.Version = cmp.Or(state.Status.Version, spec.Version)
	return state, err
}

// Outputs returns the resource's outputs, without the copy of its inputs.
func (s *State) Outputs() map[string]any {
	outputs := shaped(s.Inputs)
	for key, field := range tree(s) {
		outputs[key] = field
	}
	outputs["version"] = s.Status.Version
	return outputs
}

// stateOf describes a revision that inputs led to.
func (op *operation) stateOf(revision *releasev1.Release, inputs map[string]any, digest string) (*State, error) {
	objects, err := op.documents.objects(revision.Manifest)
	given, _ := inputs["values"].(map[string]any)
	metadata := revision.Chart.Metadata
	return &State{
		Inputs: inputs, Values: merged(given, revision.Config),
		ResourceNames: resourceNames(objects), Digest: digest,
		Status: Status{
			Name: revision.Name, Namespace: revision.Namespace, Revision: revision.Version, Status: revision.Info.Status.String(),
			Chart: metadata.Name, Version: metadata.Version, AppVersion: metadata.AppVersion,
		},
	}, err
}
