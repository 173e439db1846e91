package rules_test

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
)

// example is an object at generation 2, in YAML, and the verdict on it.
type example struct {
	name, spec, status string
	// written is the status in the write's response; "same" is the status above.
	written string
	// meta and rest add fields to the metadata and to the object.
	meta, rest string
	gone       bool
	waitFor    string

	want          rules.State
	needs         rules.Need
	says, warning string
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text), &value))
	return value
}

func check(t *testing.T, apiVersion, kind string, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			object := func(status string) *unstructured.Unstructured {
				return &unstructured.Unstructured{Object: parse[map[string]any](t, fmt.Sprintf(
					"{apiVersion: %s, kind: %s, metadata: {name: x, namespace: ns, generation: 2, %s}, spec: {%s}, status: {%s}, %s}",
					apiVersion, kind, e.meta, e.spec, status, e.rest))}
			}
			if e.written == "same" {
				e.written = e.status
			}
			waitFor, err := rules.ParseWaitFor(e.waitFor)
			require.NoError(t, err)

			got := rules.Judge(rules.Snapshot{Object: object(e.status), Written: object(e.written), Gone: e.gone, WaitFor: waitFor})

			assert.Equal(t, e.want.String(), got.State.String(), got.Message)
			assert.Equal(t, e.needs, got.Needs)
			assert.Contains(t, got.Message, e.says)
			assert.Contains(t, got.Warning, e.warning)
			assert.Equal(t, e.warning == "", got.Warning == "", got.Warning)
		})
	}
}

const (
	seen     = "observedGeneration: 2, "
	unseen   = "observedGeneration: 1, "
	deleting = `deletionTimestamp: "2020-01-01T00:00:00Z"`
)

func TestKindsWithNoRuleAreReady(t *testing.T) {
	for apiVersion, kind := range map[string]string{
		"v1": "ConfigMap", "batch/v1": "CronJob", "policy/v1": "PodDisruptionBudget", "autoscaling/v2": "HorizontalPodAutoscaler",
	} {
		check(t, apiVersion, kind, []example{{name: kind, status: unseen, want: rules.Ready}})
	}
}

func TestAVerdictIsKeyedToTheWrite(t *testing.T) {
	written := &unstructured.Unstructured{Object: parse[map[string]any](t, "{apiVersion: v1, kind: Namespace, metadata: {uid: a, generation: 2}}")}
	earlier, other := written.DeepCopy(), written.DeepCopy()
	earlier.SetGeneration(1)
	other.SetUID("b")
	for obj, want := range map[*unstructured.Unstructured]rules.State{written: rules.Ready, earlier: rules.Waiting, other: rules.Failed} {
		assert.Equal(t, want, rules.Judge(rules.Snapshot{Object: obj, Written: written}).State)
	}
}

func TestNamespace(t *testing.T) {
	check(t, "v1", "Namespace", []example{
		{name: "new", want: rules.Ready},
		{name: "terminating", meta: deleting, want: rules.Failed, says: "being deleted"},
	})
}

func TestSecret(t *testing.T) {
	const token = "type: kubernetes.io/service-account-token, "
	check(t, "v1", "Secret", []example{
		{name: "opaque", rest: "type: Opaque", want: rules.Ready},
		{name: "other data is no token", rest: token + "data: {namespace: eA==}", meta: "annotations: {kubernetes.io/service-account.name: bot}", says: `"bot"`},
		{name: "token", rest: token + "data: {token: eA==}", want: rules.Ready},
	})
}

func TestResourceQuota(t *testing.T) {
	check(t, "v1", "ResourceQuota", []example{
		{name: "old limit", spec: "hard: {cpu: '1'}", status: "hard: {cpu: '2'}"},
		{name: "in force", spec: "hard: {cpu: '1'}", status: "hard: {cpu: 1000m}", want: rules.Ready},
	})
}

func TestClaim(t *testing.T) {
	check(t, "v1", "PersistentVolumeClaim", []example{
		{name: "pending", status: "phase: Pending", needs: rules.Volume},
		{name: "pending on a named volume", spec: "volumeName: v", status: "phase: Pending", says: `"v"`},
		{name: "bound", status: "phase: Bound", want: rules.Ready},
		{name: "lost", status: "phase: Lost", want: rules.Failed},
	})
}

func TestVolume(t *testing.T) {
	check(t, "v1", "PersistentVolume", []example{
		{name: "pending", status: "phase: Pending"},
		{name: "available", status: "phase: Available", want: rules.Ready},
		{name: "bound", status: "phase: Bound", want: rules.Ready},
		{name: "failed", status: "phase: Failed, message: no recycler", want: rules.Failed, says: "no recycler"},
		{name: "released", spec: "persistentVolumeReclaimPolicy: Retain, claimRef: {uid: u}", status: "phase: Released", want: rules.Ready, warning: "claimRef"},
		{name: "released, to be reclaimed", spec: "persistentVolumeReclaimPolicy: Delete, claimRef: {uid: u}", status: "phase: Released"},
		{name: "released and just freed", spec: "persistentVolumeReclaimPolicy: Retain", status: "phase: Released"},
	})
}

func TestDefinition(t *testing.T) {
	const conflict = `conditions: [{type: NamesAccepted, status: "False", message: '"w" is already in use'}]`
	check(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", []example{
		{name: "new"},
		{name: "established", status: `conditions: [{type: Established, status: "True"}]`, want: rules.Ready},
		{name: "names refused", status: conflict, want: rules.Failed, says: "already in use"},
		{name: "still refused", spec: "names: {shortNames: [w]}", status: conflict, written: "same", want: rules.Failed},
		{name: "refused before this write renamed it", spec: "names: {shortNames: [wi]}", status: conflict, written: "same"},
	})
}

func TestDeletion(t *testing.T) {
	held := &unstructured.Unstructured{}
	held.SetFinalizers([]string{"a", "b"})
	assert.Equal(t, rules.Verdict{Message: "waiting for finalizers: a, b"}, rules.Deletion(rules.Snapshot{Object: held}))
	assert.Equal(t, rules.Ready, rules.Deletion(rules.Snapshot{Object: held, Gone: true}).State)
}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still override it
	os.Exit(m.Run())
}
