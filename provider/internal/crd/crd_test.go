package crd_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/crd"
	"github.com/readywatch/pulumi-kubernetes/schema/translate"
)

const (
	module  = "toys:example.test/v1:"
	anyType = `{"$ref": "pulumi.json#/Any"}`
	text    = `{"type": "string"}`
)

func definition(group, kind, schema string) string {
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.%[1]s}
spec:
  group: %[1]s
  scope: Cluster
  names: {kind: %[2]s, plural: %[3]ss, listKind: %[2]sList}
  versions: [{name: v1, served: true, schema: {openAPIV3Schema: %[4]s}}]
`, group, kind, strings.ToLower(kind), schema)
}

func object(properties string, more ...string) string {
	return `{"type": "object", ` + strings.Join(append(more, `"properties": {`+properties+`}}`), ", ")
}

func widget(spec string) string { return definition("example.test", "Widget", object(`"spec": `+spec)) }

func write(t *testing.T, name, manifest string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(manifest), 0o600))
	return path
}

// add returns a package's schema, once Pulumi has accepted it without a remark.
func add(t *testing.T, manifest string) (spec pschema.PackageSpec) {
	t.Helper()
	pkg, err := crd.FromArguments(t.Context(), []string{"-v", "v1.0.0", "-c", write(t, "toys.yaml", manifest)})
	require.NoError(t, err)
	schema, err := pkg.Schema(translate.Release{Name: "kubernetes", Version: "4.32.0"})
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(schema), &spec))
	_, diagnostics, err := pschema.BindSpec(spec, pschema.NewNullLoader(), pschema.ValidationOptions{})
	require.NoError(t, err)
	require.Empty(t, diagnostics)
	return spec
}

func TestTypes(t *testing.T) {
	t.Parallel()
	const nested = `{"$ref": "#/types/` + module + `WidgetSpec"}`
	const keep = `"x-kubernetes-preserve-unknown-fields": true`
	list := func(item string) string { return `{"type": "array", "items": ` + item + `}` }
	dictionary := func(value string) string { return `{"type": "object", "additionalProperties": ` + value + `}` }
	plain := object(`"a": ` + text)
	for schema, want := range map[string]string{
		`{"type": "string", "enum": ["a"], "nullable": true}`: text,
		`{"x-kubernetes-int-or-string": true}`:                `{"oneOf": [{"type": "integer"}, {"type": "string"}]}`,
		plain:                                                 nested,
		list(list(plain)):                                     list(list(nested)),
		dictionary(plain):                                     dictionary(nested),
		dictionary("true"):                                    anyType,
		`{"type": "object"}`:                                  anyType,
		`{"type": "array"}`:                                   anyType,
		`{` + keep + `}`:                                      anyType,
		object(`"a": `+text, keep):                            anyType,
		object(`"max-age": ` + text):                          anyType,
		object(`"pulumi": ` + text):                           anyType,
		object(`"url": ` + text + `, "URL": ` + text):         anyType,
		object(`"a": `+text, `"x-kubernetes-embedded-resource": true`): anyType,
	} {
		spec := add(t, widget(schema))
		got, err := json.Marshal(spec.Resources[module+"Widget"].InputProperties["spec"].TypeSpec)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(got), schema)
	}
}

func TestResources(t *testing.T) {
	t.Parallel()
	inner := object(`"given": `+text+`, "filled": {"type": "string", "default": "x"}`, `"required": ["given", "filled", "absent"]`)
	spec := add(t, definition("example.test", "Deployment", object(
		`"spec": `+inner+`, "status": `+text+`, "id": `+text+`, "a-b": `+text+`, "metadata": {"type": "object"}`,
		`"required": ["metadata", "spec", "status"]`))+
		definition("other.test", "Deployment", "null")+
		definition("example.test", "DeploymentPatch", object(""))+
		definition("example.test", "Time", object(""))+
		definition("example.test", "AllowList", object(`"items": `+text)))

	deployment := spec.Resources[module+"Deployment"]
	assert.Equal(t, []string{"apiVersion", "kind", "metadata", "spec"}, slices.Sorted(maps.Keys(deployment.InputProperties)))
	assert.Equal(t, "example.test/v1", deployment.InputProperties["apiVersion"].Const)
	assert.Equal(t, []string{"spec"}, deployment.RequiredInputs)
	assert.Equal(t, []string{"given"}, spec.Types[module+"DeploymentSpec"].Required)
	assert.Empty(t, deployment.Aliases, "a namesake in another group is another kind")
	assert.NotContains(t, deployment.ListInputs.Properties, "namespace")
	assert.Contains(t, spec.Resources["toys:other.test/v1:Deployment"].InputProperties, "spec")
	assert.Equal(t, "DeploymentPatch", spec.Resources[module+"DeploymentPatch"].InputProperties["kind"].Const)
	assert.Subset(t, slices.Collect(maps.Keys(spec.Resources)), []string{module + "Time", module + "AllowListPatch"})
	assert.Equal(t, "1.0.0", spec.Version)
}

// Field names are drawn from those whose types would have the same name.
func TestEveryNestedObjectKeepsItsOwnType(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 10 {
		objects := 0
		var grow func(depth int) string
		grow = func(depth int) string {
			objects++
			properties := []string{fmt.Sprintf(`"mark%d": %s`, objects, text)}
			for _, name := range []string{"a", "b", "aB", "patch", "aPatch", "args", "output"} {
				if depth > 0 && random.IntN(2) == 0 {
					properties = append(properties, fmt.Sprintf("%q: %s", name, grow(depth-1)))
				}
			}
			return object(strings.Join(properties, ", "))
		}
		spec := add(t, widget(grow(2)))
		maps.DeleteFunc(spec.Types, func(token string, _ pschema.ComplexTypeSpec) bool {
			return !strings.HasPrefix(token, module+"WidgetSpec")
		})
		assert.Len(t, spec.Types, 2*objects, "each has a type and a twin")
	}
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	good := widget(text)
	with := func(manifest string) []string { return []string{"-v", "1.0.0", "-c", write(t, "toys.yaml", manifest)} }
	for want, args := range map[string][]string{
		"no manifest is named; write pulumi package add": nil,
		"unknown flag: --crds":                           {"--crds", "a"},
		"needs its own --crd-manifests":                  append(with(good), "another.yaml"),
		`semantic version, which "" is not`:              with(good)[2:],
		`"toys.v1" cannot name a package`:                {"-v", "1.0.0", "-c", "toys.v1.yaml"},
		"absent.yaml":                                    {"-v", "1.0.0", "-c", "absent.yaml"},
		"no CustomResourceDefinition with a served":      with(strings.Replace(good, "served: true", "served: false", 1)),
		"use its apiextensions.k8s.io/v1 form":           with(strings.Replace(good, "k8s.io/v1", "k8s.io/v1beta1", 1)),
		`"things.example.test": it is malformed`:         with(widget("[]")),
		"it needs a spec.group":                          with(definition("example.test", "Wid.get", "null")),
		`"v1.0" cannot name a version`:                   with(strings.Replace(good, "name: v1", "name: v1.0", 1)),
	} {
		_, err := crd.FromArguments(t.Context(), args)
		assert.ErrorContains(t, err, want)
	}
	for parameter, want := range map[string]string{"{": "are damaged", "{}": "have no kind"} {
		_, err := crd.Package{Parameter: []byte(parameter)}.Schema(translate.Release{})
		assert.ErrorContains(t, err, want)
	}
}
