package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
)

func TestCustomResource(t *testing.T) {
	only := func(kind, status string, generation int) string {
		return conditions(condition(kind, status, generation))
	}
	check(t, "example.test/v1", "Widget", []example{
		{name: "no status", needs: rules.Controller},
		{name: "schema defaults", status: "phase: New", written: "same", needs: rules.Controller},
		{name: "default generation", status: "observedGeneration: -1", written: "same", needs: rules.Controller},
		{name: "status with no conditions", status: "phase: Up", want: rules.Ready},
		{name: "status written earlier", meta: "managedFields: [{subresource: status}]", status: "phase: Up", written: "same", want: rules.Ready},
		{name: "unrecognised condition", status: only("Synced", "False", 2), want: rules.Ready},
		{name: "stale unrecognised condition", status: only("Synced", "True", 1), written: "same", needs: rules.Controller},
		{name: "ready", status: only("Ready", "True", 0), want: rules.Ready},
		{name: "not ready", status: only("Ready", "False", 2), says: "Ready=False: Because"},
		{name: "stale by its condition", status: seen + only("Ready", "True", 1), written: "same", needs: rules.Controller},
		{name: "stale by its status", status: unseen + only("Ready", "True", 0), written: "same", needs: rules.Controller},
		{name: "stale, but the controller is at work", status: unseen + only("Ready", "True", 0) + ", step: 2", written: unseen},
		{name: "reconciling", status: conditions(condition("Ready", "True", 2) + condition("Reconciling", "True", 2)), says: "reconciling"},
		{name: "stalled", status: only("Stalled", "True", 2), written: "same", want: rules.Failed, says: "Because"},
		{name: "stalled since the write", status: only("Stalled", "True", 0), want: rules.Failed},
		{name: "stalled at some time", status: only("Stalled", "True", 0), written: "same", says: "Stalled=True"},
		{name: "stalled in the last generation", status: only("Stalled", "True", 1), written: "same", needs: rules.Controller},
		{name: "odd shapes", status: "observedGeneration: abc, conditions: [7, {type: 1}]", want: rules.Ready},
	})
}

func TestWaitFor(t *testing.T) {
	done := conditions(condition("Done", "True", 0))
	check(t, "apps/v1", "Deployment", []example{
		{name: "replaces the kind's rule, without case", waitFor: "condition=done", status: done, want: rules.Ready},
		{name: "absent", waitFor: "condition=Done=False", says: "does not have"},
		{name: "other status", waitFor: "condition=Done=false", status: done, says: "found Done=True"},
		{name: "stale status", waitFor: "condition=Done", status: unseen + done, says: "earlier generation"},
		{name: "stale condition", waitFor: "condition=Done", status: seen + conditions(condition("Done", "True", 1))},
		{name: "exists", waitFor: "jsonpath={ .status.conditions }", status: done, want: rules.Ready},
		{name: "selects nothing", waitFor: "jsonpath={.status.phase}", says: "selects nothing"},
		{name: "number", waitFor: "jsonpath={$.status.replicas}=3", status: "replicas: 3", want: rules.Ready},
		{name: "other value", waitFor: "jsonpath={.status.phase}=Up", status: "phase: up", says: `found "up"`},
		{name: "stale path", waitFor: "jsonpath={.status.phase}=Up", status: unseen + "phase: Up"},
		{name: "filter", waitFor: `jsonpath={.status.conditions[?(@.type=="Done" && @.reason!='}')].status}=True`, status: done, want: rules.Ready},
		{name: "value with signs", waitFor: "jsonpath={.status.url}=a=b}", status: `url: "a=b}"`, want: rules.Ready},
		{name: "first match only", waitFor: "jsonpath={.status.list[*]}=b", status: "list: [a, b]"},
		{name: "never a value", waitFor: "jsonpath={.status.list}=a", status: "list: [a]", want: rules.Failed},
		{name: "all must hold", waitFor: `["condition=Done", "jsonpath={.status.phase}"]`, status: done, says: "phase"},
		{name: "all hold", waitFor: `["condition=Done", "jsonpath={.metadata.name}=x"]`, status: done, want: rules.Ready},
		{name: "deleted", waitFor: "condition=Done", gone: true, want: rules.Failed},
	})
	check(t, "v1", "Secret", []example{
		{name: "a Secret's value is not quoted", waitFor: "jsonpath={.data.k}=a", rest: "data: {k: aHVudGVy}", says: "found another value"},
	})
}

func TestMalformedWaitForShowsTheForms(t *testing.T) {
	for _, annotation := range []string{
		"Ready", "condition", "condition=", "condition==True", "condition=Ready=", "[]", "[1]", `["condition=Ready"`, `["condition=Ready", "x"]`,
		"jsonpath=", "jsonpath=.status", "jsonpath='{.status}'", "jsonpath={.status", "jsonpath={}", "jsonpath={.a}=", "jsonpath={.a}==b", "jsonpath={.a}b", "jsonpath={.a[]}",
	} {
		_, err := rules.ParseWaitFor(annotation)
		assert.ErrorContains(t, err, "jsonpath={.status.phase}=Running", annotation)
	}
}

func TestAnyKeyAndValueCanBeAwaited(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringMatching(`[a-z{}="$. \[\]]{1,8}`).Draw(t, "key")
		value := rapid.StringMatching(`[a-z{}"']([a-z{}="' ]{0,8}[a-z=}])?`).Draw(t, "value")
		waitFor, err := rules.ParseWaitFor("jsonpath={.data['" + key + "']}=" + value)
		require.NoError(t, err)
		for found, want := range map[string]rules.State{value: rules.Ready, value + "x": rules.Waiting} {
			obj := &unstructured.Unstructured{Object: map[string]any{"data": map[string]any{key: found}}}
			require.Equal(t, want, rules.Judge(rules.Snapshot{Object: obj, WaitFor: waitFor}).State)
		}
	})
}
