package sdks_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/schema"
	"github.com/readywatch/pulumi-kubernetes/schema/translate"
)

// gaps holds what SDKs have and our schema lacks: by API version, its kinds and its Type.properties.
type gaps map[string]map[string]bool

// add counts a Patch or a List as its kind.
func (g gaps) add(token, property string) {
	parts := strings.Split(token, ":")
	name := strings.TrimSuffix(strings.TrimSuffix(parts[2], translate.PatchSuffix), "List")
	if g[parts[1]] == nil {
		g[parts[1]] = map[string]bool{}
	}
	g[parts[1]][strings.TrimSuffix(name+"."+property, ".")] = true
}

func (g gaps) compare(token string, theirs []string, ours map[string]pschema.PropertySpec) {
	for _, name := range theirs {
		if _, ok := ours[name]; !ok {
			g.add(token, name)
		}
	}
}

func (g gaps) table() string {
	rows := "| API version | Missing |\n|---|---|\n"
	for _, apiVersion := range slices.Sorted(maps.Keys(g)) {
		rows += "| `" + apiVersion + "` | " + strings.Join(slices.Sorted(maps.Keys(g[apiVersion])), ", ") + " |\n"
	}
	return rows
}

func (g gaps) compareResources(t *testing.T, theirs surface, ours pschema.PackageSpec) {
	t.Helper()
	for token, their := range theirs.resources {
		our, ok := ours.Resources[token]
		if !ok {
			g.add(token, "")
			continue
		}
		assert.NotEmpty(t, their.inputs, "no input of %s was found in the SDK", token)
		g.compare(token, their.inputs, our.InputProperties)
		g.compare(token, their.outputs, our.Properties)
		for _, alias := range their.aliases {
			if !strings.HasSuffix(token, "List") { // no stack can hold one
				assert.Contains(t, our.Aliases, pschema.AliasSpec{Type: alias}, token)
			}
		}
	}
}

// compareTypes passes over types that only the SDK has: what would lead to one is a gap already.
func (g gaps) compareTypes(t *testing.T, theirs surface, ours pschema.PackageSpec) {
	t.Helper()
	var layout translate.Languages
	require.NoError(t, json.Unmarshal(ours.Language["go"], &layout.Go))
	compared := 0
	for token, our := range ours.Types {
		parts := strings.Split(token, ":")
		if properties, ok := theirs.types[cmp.Or(layout.Go.ModuleToPackage[parts[1]], ".")+":"+parts[2]]; ok {
			g.compare(token, properties, our.Properties)
			compared++
		}
	}
	assert.Greater(t, compared, len(ours.Types)/2, "the SDK's types were not found")
}

func TestDocsListWhatTheSchemaLacks(t *testing.T) {
	t.Parallel()
	encoded, err := schema.JSON()
	require.NoError(t, err)
	var ours pschema.PackageSpec
	require.NoError(t, json.Unmarshal([]byte(encoded), &ours))
	ours.Resources["pulumi:providers:kubernetes"] = *ours.Provider

	missing := gaps{}
	for _, theirs := range []surface{goSurface(t), nodeSurface(t)} {
		require.Subset(t, slices.Collect(maps.Keys(theirs.resources)), []string{"pulumi:providers:kubernetes", "kubernetes:helm.sh/v4:Chart", "kubernetes:core/v1:Pod"})
		missing.compareResources(t, theirs, ours)
		missing.compareTypes(t, theirs, ours)
	}
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "sdks.md"))
	require.NoError(t, err)
	if table := missing.table(); !strings.Contains(string(page), table+"\n") {
		t.Errorf("close the new gaps, or give docs/sdks.md this table:\n%s", table)
	}
}
