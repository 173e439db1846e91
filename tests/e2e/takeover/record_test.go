package takeover_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/await/rules"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

var record = flag.String("record", "", `the name of a stack to record; one that starts with "upstream" is written by PEER`)

// A recording has a line of JSON for each resource, and for each object.
const stateFile, objectsFile = "state.jsonl", "objects.jsonl"

func recording(name, file string) string { return filepath.Join("testdata", "recorded", name, file) }

func isUpstreams(name string) bool { return strings.HasPrefix(name, "upstream") }

func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("pass -record to record a stack")
	}
	require.NoDirExists(t, recording(*record, ""), "every later version must open a recorded stack, so record under a new name")
	provider := ours
	if isUpstreams(*record) {
		provider = peer(t)
	}
	p := newProject(t, *record, provider)
	p.create()
	resources := p.stack.State("--show-secrets").Resources
	for i := range resources {
		resources[i].SourcePosition, resources[i].StackTrace = "", nil // paths on this machine
	}
	require.NoError(t, os.MkdirAll(recording(p.Name, ""), 0o755))
	writeLines(p, stateFile, resources)
	writeLines(p, objectsFile, p.objects())
}

func writeLines[T any](p *project, file string, items []T) {
	var text bytes.Buffer
	for _, item := range items {
		require.NoError(p.t, json.NewEncoder(&text).Encode(item))
	}
	require.NotContains(p.t, text.String(), filepath.Dir(p.stack.Dir))
	require.NoError(p.t, os.WriteFile(recording(p.Name, file), text.Bytes(), 0o644))
}

func readLines[T any](p *project, file string) (items []T) {
	text, err := os.ReadFile(recording(p.Name, file))
	require.NoError(p.t, err)
	for line := range bytes.Lines(text) {
		var item T
		require.NoError(p.t, json.Unmarshal(line, &item))
		items = append(items, item)
	}
	return items
}

// objects returns the stack's live objects, each after those that it needs.
func (p *project) objects() (objects []*unstructured.Unstructured) {
	p.t.Helper()
	add := func(object *unstructured.Unstructured) {
		known := slices.ContainsFunc(objects, func(other *unstructured.Unstructured) bool { return other.GetUID() == object.GetUID() })
		if !known && object.GetName() != "kube-root-ca.crt" {
			objects = append(objects, object)
		}
	}
	for _, resource := range p.stack.State().Resources {
		if stored := (&unstructured.Unstructured{Object: resource.Outputs}); stored.GetUID() != "" {
			live := cluster.Get(p.t, stored)
			require.NotNil(p.t, live, resource.URN)
			add(live)
		}
	}
	// What Helm and hooks have made is in no resource's outputs.
	for _, object := range slices.Concat(p.list("v1", "ConfigMap"), p.list("v1", "Secret"), p.list("apps/v1", "Deployment")) {
		add(object)
	}
	return objects
}

func (p *project) list(apiVersion, kind string) (objects []*unstructured.Unstructured) {
	p.t.Helper()
	list, err := cluster.For(tc.New(apiVersion, kind, p.Name, "")).List(p.t.Context(), metav1.ListOptions{})
	require.NoError(p.t, err)
	for i := range list.Items {
		objects = append(objects, &list.Items[i])
	}
	return objects
}

// replay puts a recorded stack's objects into the cluster, and its resources into state.
func (p *project) replay() {
	p.t.Helper()
	var renewed []string
	for _, object := range readLines[*unstructured.Unstructured](p, objectsFile) {
		renewed = append(renewed, string(object.GetUID()), string(restore(p.t, object)))
	}
	state := p.stack.State()
	state.Resources = readLines[apitype.ResourceV3](p, stateFile)
	checkpoint, err := json.Marshal(tc.Map{"version": apitype.DeploymentSchemaVersionCurrent, "deployment": state})
	require.NoError(p.t, err)
	p.stack.Import(strings.NewReplacer(renewed...).Replace(string(checkpoint)))
	p.write(1)
}

// restore creates an object with its recorded field managers, and returns its new UID once it is ready.
func restore(t *testing.T, recorded *unstructured.Unstructured) types.UID {
	t.Helper()
	object := tc.With(recorded, tc.Set("metadata.resourceVersion", ""))
	if object.GetKind() == "Job" { // the server derives these from the UID
		unstructured.RemoveNestedField(object.Object, "spec", "selector")
		unstructured.RemoveNestedField(object.Object, "spec", "template", "metadata", "labels")
	}
	created, err := cluster.For(object).Create(t.Context(), object, metav1.CreateOptions{})
	require.NoError(t, err, object.GetName())
	patch, err := json.Marshal(tc.Map{"metadata": tc.Map{"managedFields": recorded.GetManagedFields()}})
	require.NoError(t, err)
	_, err = cluster.For(object).Patch(t.Context(), object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
	require.NoError(t, err)
	if await.Judge(recorded, nil).State == rules.Ready {
		tc.Eventually(t, object.GetName()+" is ready", func() bool { return await.Judge(cluster.Get(t, object), nil).State == rules.Ready })
	}
	return created.GetUID()
}
