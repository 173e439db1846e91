package manifest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
)

func decode(t testing.TB, text string) []*unstructured.Unstructured {
	t.Helper()
	objs, err := manifest.Decode("in.yaml", []byte(text))
	require.NoError(t, err)
	return objs
}

func label(obj *unstructured.Unstructured) string { return obj.GetKind() + "/" + obj.GetName() }

func labelsOf(objs []*unstructured.Unstructured) []string {
	var labels []string
	for _, obj := range objs {
		labels = append(labels, label(obj))
	}
	return labels
}

func TestListsStayWholeUntilFlattened(t *testing.T) {
	const text = `
{}
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {name: a}}
- null
- apiVersion: v1
  kind: ConfigMapList
  items: [{metadata: {name: b}}]
---
{apiVersion: v1, kind: List, items: null}
---
{apiVersion: v1, kind: RoleList, metadata: {name: all}, items: [{apiVersion: v1, kind: Role, metadata: {name: c}}]}
---
{apiVersion: x.io/v1, kind: AllowList, metadata: {name: d}, items: [{cidr: 10.0.0.0/8}]}
---
{apiVersion: x.io/v1, kind: Cart, metadata: {name: e}, items: []}
`
	objs := decode(t, text)
	assert.Equal(t, []string{"List/", "List/", "RoleList/all", "AllowList/d", "Cart/e"}, labelsOf(objs))
	flat, err := manifest.Flatten(objs)
	require.NoError(t, err)
	assert.Equal(t, []string{"Secret/a", "ConfigMap/b", "Role/c", "AllowList/d", "Cart/e"}, labelsOf(flat))
	assert.Equal(t, "v1", flat[1].GetAPIVersion())
	assert.Equal(t, decode(t, text), objs)
}

func TestObjectsAreChecked(t *testing.T) {
	const before, pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}}\n---\n# note\n", "apiVersion: v1\nkind: Pod\n"
	for text, want := range map[string]string{
		"apiVersion: v1\ndata: hunter2":                        "kind is missing",
		"kind: Secret\ndata: hunter2":                          "apiVersion is missing",
		"kind: [hunter2]":                                      "kind must be a string",
		"kind: Pod\napiVersion: a/b/hunter2":                   "apiVersion must be a version",
		"hunter2":                                              "the document is plain text",
		"- hunter2":                                            "the document is a list",
		"apiVersion: v1\nkind: List\nitems: [hunter2]":         "items[0] is plain text",
		"apiVersion: v1\nkind: List\nitems: hunter2":           "items is plain text",
		"apiVersion: v1\nkind: List\nitems: [~, {a: hunter2}]": "items[1]: kind is missing",
	} {
		_, err := manifest.Decode("in.yaml", []byte(before+text))
		require.ErrorContains(t, err, "in.yaml: line 4: "+want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	for text, want := range map[string]string{
		pod:                                        "the Pod needs metadata.name",
		pod + "metadata: {generateName: a-}":       "the Pod needs metadata.name: with generateName",
		pod + `metadata: {name: "a\e[31m"}`:        "metadata.name has a line break or another control character",
		pod + "metadata: {name: 123}":              "metadata.name must be a string, but reads as a number",
		pod + "metadata: {name: a, namespace: no}": "metadata.namespace must be a string, but reads as a boolean",
	} {
		_, err := manifest.DecodeNamed("in.yaml", []byte(before+text))
		assert.ErrorContains(t, err, "in.yaml: line 4: "+want)
		_, err = manifest.NewPlan(decode(t, before+text), options)
		assert.ErrorContains(t, err, "object 2 of 2: "+want)
	}
}

func TestDecodeLenientReportsWhatItSkips(t *testing.T) {
	objs, skipped, err := manifest.DecodeLenient("in.yaml", []byte("apiVersion: v1\nkind: Pod\n---\nreplicas: 3\n"))
	require.NoError(t, err)
	assert.Equal(t, []string{"Pod/"}, labelsOf(objs))
	require.Len(t, skipped, 1)
	assert.ErrorContains(t, skipped[0], "in.yaml: line 4: kind is missing")
}

func TestDecodeValues(t *testing.T) {
	values, err := manifest.DecodeValues("values.yaml", []byte("a: {b: 1, c: 2}\nl: [1]\nm: {k: v}\n---\na: {c: null, d: no}\nl: []\nm: {}\n"))
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"a": map[string]any{"b": int64(1), "c": nil, "d": false}, "l": []any{}, "m": map[string]any{"k": "v"}}, values)

	values, err = manifest.DecodeValues("values.yaml", []byte("# nothing\n"))
	require.NoError(t, err)
	assert.Equal(t, map[string]any{}, values)

	_, err = manifest.DecodeValues("values.yaml", []byte("\n- a\n"))
	assert.ErrorContains(t, err, "values.yaml: line 2: the document is a list")
}
