package components

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const savedOnWindows = `# only a comment
--- # another
---
apiVersion: v1
kind: List
items:
  - &first {apiVersion: v1, kind: ConfigMap, metadata: {name: first, namespace: %[1]s}, data: {level: "größer"}}
  - <<: *first
    metadata: {name: second, namespace: %[1]s}
`

const withEdgeValues = `
apiVersion: %[1]s.example.test/v1
kind: Widget
metadata: {name: first, namespace: %[1]s}
spec: {million: 1000000, wide: 9007199254740993, map: {}, list: [], nothing: null, round: %[2]d}
`

func TestInputAsPeopleSaveIt(t *testing.T) {
	stack, ns := newStack(t)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String(strings.ReplaceAll(fmt.Sprintf(savedOnWindows, ns), "\n", "\r\n"))
	require.NoError(t, err)
	stack.WriteFile("files/windows.yaml", wide)
	stack.WriteFile("files/large.yaml", "\ufeff"+documents(t, tc.CRD(ns+".example.test", "Widget", false))+strings.Repeat("# padding\n", 500_000))
	for round := range 2 {
		stack.Declare(declare("app", configGroupType, props{"files": []string{"files/*.yaml"}, "yaml": fmt.Sprintf(withEdgeValues, ns, round)}))
		stack.Up().Succeeded()
		assert.Equal(t, props{
			"million": int64(1000000), "wide": int64(9007199254740993), "map": props{}, "list": []any{}, "nothing": nil, "round": int64(round),
		}, field(t, tc.New(ns+".example.test/v1", "Widget", ns, "first"), "spec"))
	}
	assert.Equal(t, "größer", field(t, settings(ns, "second", ""), "data", "level"))
	stack.Preview("--expect-no-changes").Succeeded()
}

func TestANullFieldOfACustomResourceIsUnset(t *testing.T) {
	stack, ns := newStack(t)
	api := ns + ".example.test"
	typed := props{"type": "object", "properties": props{"size": props{"type": "integer"}, "tags": props{"type": "array", "items": props{"type": "string"}}}}
	definition := tc.CRD(api, "Widget", false, tc.Set("spec.versions", []props{{
		"name": "v1", "served": true, "storage": true,
		"schema": props{"openAPIV3Schema": props{"type": "object", "properties": props{"spec": typed}}},
	}}))
	for size := range 2 {
		widget := tc.New(api+"/v1", "Widget", ns, "first", tc.Set("spec", props{"size": size, "tags": nil}))
		stack.Declare(group(t, definition, widget))
		stack.Up().Succeeded()
		assert.Equal(t, props{"size": int64(size)}, field(t, widget, "spec"))
	}
}

func TestBadInputIsAnError(t *testing.T) {
	stack, _ := newStack(t)
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	stack.WriteFile("broken.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: [unclosed\n")
	stack.WriteFile("untyped.yaml", "---\nmetadata: {name: lost}\n")
	for want, resource := range map[string]pulumicli.Resource{
		"broken.yaml: line 4":              declare("app", configFileType, props{"file": "broken.yaml"}),
		"kind is missing":                  declare("app", configFileType, props{"file": "untyped.yaml"}),
		"answered 404":                     declare("app", configFileType, props{"file": server.URL + "/gone.yaml"}),
		`no file matches "*.yml"`:          declare("app", configGroupType, props{"files": []string{"*.yml"}}),
		"a string where an object belongs": declare("app", configGroupType, props{"objs": []string{"text"}}),
	} {
		stack.Declare(resource)
		assert.Contains(t, stack.Preview().Failed().Errors().String(), want)
	}
}
