package object

import (
	"cmp"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/provider/options"
)

func TestDiff(t *testing.T) {
	const (
		configMap  = "apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, "
		secret     = "apiVersion: v1, kind: Secret, metadata: {name: a, namespace: default}, "
		service    = "apiVersion: v1, kind: Service, metadata: {name: a, namespace: default}, "
		pod        = "apiVersion: v1, kind: Pod, metadata: {name: a, namespace: default}, "
		job        = "apiVersion: batch/v1, kind: Job, metadata: {name: a, namespace: default}, "
		deployment = "apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: default}, "
	)
	for name, test := range map[string]struct {
		token          Token
		old, live, new string
		ignore         []value.Path
		// want maps each changed path to whether it replaces.
		want map[string]bool
	}{
		"what the server added":     {old: service + "spec: {}", live: service + "spec: {clusterIP: 10.0.0.1}", new: service + "spec: {}"},
		"spelling out a live value": {old: service + "spec: {}", live: service + "spec: {clusterIP: 10.0.0.1}", new: service + "spec: {clusterIP: 10.0.0.1}", want: map[string]bool{"spec.clusterIP": false}},
		"another cluster IP":        {old: service + "spec: {}", live: service + "spec: {clusterIP: 10.0.0.1}", new: service + "spec: {clusterIP: None}", want: map[string]bool{"spec.clusterIP": true}},
		"the default namespace":     {old: configMap, new: "apiVersion: v1, kind: ConfigMap, metadata: {name: a}"},
		"another namespace":         {old: configMap, new: "apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: b}", want: map[string]bool{"metadata.namespace": true}},
		"no scope":                  {old: "apiVersion: v1, kind: Node, metadata: {name: a}", new: "apiVersion: v1, kind: Node, metadata: {name: a, namespace: b}"},
		"data":                      {old: configMap + "data: {a: b}", new: configMap + "data: {a: c}", want: map[string]bool{"data.a": true}},
		"data of a Patch":           {token: "kubernetes:core/v1:ConfigMapPatch", old: configMap + "data: {a: b}", new: configMap + "data: {a: c}", want: map[string]bool{"data.a": false}},
		"ignored":                   {old: pod + "spec: {containers: [{image: a}]}", new: pod + "spec: {containers: [{image: b}]}", ignore: []value.Path{{"spec", "containers", "*", "image"}}},
		"ignored stringData":        {old: secret + "data: {a: YQ==}", new: secret + "stringData: {a: b}", ignore: []value.Path{{"stringData"}}},
		"a second container":        {old: pod + "spec: {containers: [{image: a}]}", new: pod + "spec: {containers: [{image: a}, {image: b}]}", want: map[string]bool{"spec.containers[1]": true}},
		"an unknown spec":           {old: deployment + "spec: {selector: {}}", new: deployment + "spec: " + value.Unknown, want: map[string]bool{"spec": true}},
		"an unknown selector":       {old: deployment + "spec: {selector: {}}", new: deployment + "spec: {selector: " + value.Unknown + "}", want: map[string]bool{"spec.selector": true}},
		"a Job's parallelism":       {old: job + "spec: {}", live: job + "spec: {parallelism: 1}", new: job + "spec: {parallelism: 1}", want: map[string]bool{"spec.parallelism": true}},
		"another kind": {
			token: "kubernetes:apiextensions.k8s.io:CustomResource",
			old:   "apiVersion: a.b/v1, kind: A, metadata: {name: a}", new: "apiVersion: a.b/v1, kind: B, metadata: {name: a}", want: map[string]bool{"kind": true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			// Diff needs no cluster, and this names none.
			opts := options.Options{Kubeconfig: filepath.Join(t.TempDir(), "missing")}
			old := State{Inputs: parse(t, "{"+test.old+"}"), Live: parse(t, "{"+cmp.Or(test.live, test.old)+"}")}
			op := Operation{Token: test.token, IgnoreChanges: test.ignore}
			diff, err := NewClient(cluster.New(opts), nil, opts).Diff(t.Context(), op, old, parse(t, "{"+test.new+"}"))
			require.NoError(t, err)
			assert.Len(t, diff.Changes, len(test.want))
			for _, change := range diff.Changes {
				assert.Contains(t, test.want, change.Path.String())
				assert.Equal(t, test.want[change.Path.String()], change.Replaces)
			}
		})
	}
}

func TestACustomKindMayEndInPatch(t *testing.T) {
	const token Token = "kubernetes:a.b/v1:SecurityPatch"
	assert.False(t, token.patches(parse(t, "{kind: SecurityPatch}")))
	assert.True(t, token.patches(parse(t, "{kind: Security}")))
	assert.Equal(t, "SecurityPatch", token.Kind().Kind)
	assert.Equal(t, "Pod", Token("kubernetes:core/v1:PodPatch").Kind().Kind)
}

func TestResolveField(t *testing.T) {
	tree := parse(t, "{spec: {a.b: {items: [{}, {c.d: 1}]}, a: {b: {}}}}").Object
	assert.Equal(t, value.Path{"spec", "a.b", "items", 1, "c.d"}, resolveField(tree, "spec.a.b.items[1].c.d"))
	assert.Nil(t, resolveField(tree, "spec.a.b.items[2].c.d"))
}
