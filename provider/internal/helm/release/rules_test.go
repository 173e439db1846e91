package release

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
)

func parsed(t *testing.T, text string) map[string]any {
	t.Helper()
	values, err := manifest.DecodeValues("test", []byte(text))
	require.NoError(t, err)
	return values
}

func TestThreeWay(t *testing.T) {
	for _, c := range []struct {
		name, before, live, after string
		want                      []string
	}{
		{"same", "a: {b: [1]}", "a: {b: [1]}", "a: {b: [1]}", nil},
		{"added by others", "a: {b: 1}", "a: {b: 1, c: 2}", "a: {b: 1}", nil},
		{"changed by others", "a: {b: 1}", "a: {b: 2}", "a: {b: 1}", []string{"a.b"}},
		{"removed by others", "a: 1", "{}", "a: 1", []string{"a"}},
		{"caught up with others", "a: 1", "a: 2", "a: 2", nil},
		{"removed", "a: {b: 1, c: 2}", "a: {b: 1, c: 2}", "a: {b: 1}", []string{"a.c"}},
		{"null added", "{}", "{}", "a: null", []string{"a"}},
		{"null removed", "a: null", "a: null", "{}", []string{"a"}},
		{"list grown by others", "a: [1]", "a: [1, 2]", "a: [1]", []string{"a"}},
		{"map for a scalar", "a: 1", "a: 1", "a: {}", []string{"a"}},
	} {
		var paths []string
		for _, change := range threeWay(nil, parsed(t, c.before), parsed(t, c.live), parsed(t, c.after)) {
			paths = append(paths, change.Path.String())
		}
		assert.Equal(t, c.want, paths, c.name)
	}
}

func randomValues(r *rand.Rand, depth int) map[string]any {
	values := map[string]any{}
	for range r.IntN(3) {
		choices := []any{nil, true, int64(1), 0.5, "x", []any{}, []any{int64(1), nil}}
		if depth > 0 {
			choices = append(choices, randomValues(r, depth-1), []any{randomValues(r, depth-1)})
		}
		values[fmt.Sprint("k", r.IntN(2))] = choices[r.IntN(len(choices))]
	}
	return values
}

func TestStoredValuesDifferOnlyFromOtherValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		stored, given := randomValues(r, 2), randomValues(r, 2)
		inputs := shaped(map[string]any{"values": stored})
		written := State{Inputs: inputs, Values: merged(nil, stored)}
		old, err := ParseState(written.Outputs(), inputs)
		require.NoError(t, err)
		require.Empty(t, inputChanges(Call{}, old, inputs), stored)
		changes := inputChanges(Call{}, old, map[string]any{"values": given})
		require.Equal(t, reflect.DeepEqual(stored, given), len(changes) == 0, "%v to %v", stored, given)
	}
}

func TestCovers(t *testing.T) {
	for whole, want := range map[string]bool{
		"{a: [{b: 1}], c: {}}":             true,
		"{a: [{b: 1, d: 2}], c: {e: 3}}":   true,
		"{a: [{b: 1}, {b: 2}], c: {}}":     false,
		"{a: [{b: 2}], c: {}}":             false,
		"{a: [{b: 1}]}":                    false,
		"{a: {b: 1}, c: {}}":               false,
		"{a: [{b: [1]}], c: {}}":           false,
		"{a: [{b: 1}], c: {}, unset: set}": false,
	} {
		assert.Equal(t, want, covers(parsed(t, whole), parsed(t, "{a: [{b: 1}], c: {}, unset: null}")), whole)
	}
}

func TestUnfinished(t *testing.T) {
	const urn = "urn:ours"
	for _, c := range []struct {
		name, by, revision, interrupted string
		status                          common.Status
		want                            bool
	}{
		{"pending", urn, "2", "", common.StatusPendingUpgrade, true},
		{"uninstalling", urn, "2", "", common.StatusUninstalling, true},
		{"cancelled", urn, "2", "2", common.StatusFailed, true},
		{"failed", urn, "2", "1", common.StatusFailed, false},
		{"deployed", urn, "2", "", common.StatusDeployed, false},
		{"labels copied by Helm", urn, "1", "", common.StatusPendingUpgrade, false},
		{"another resource's", "urn:theirs", "2", "", common.StatusPendingUpgrade, false},
	} {
		revision := &releasev1.Release{Version: 2, Info: &releasev1.Info{Status: c.status}, Labels: map[string]string{
			resourceLabel: markOf(c.by), revisionLabel: c.revision, interruptedLabel: c.interrupted,
		}}
		assert.Equal(t, c.want, unfinished(revision, urn), c.name)
	}
}
