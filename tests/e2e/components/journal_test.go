package components

import (
	"cmp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// hook builds a Job that succeeds at some events.
func hook(name, events string, edits ...tc.Edit) object {
	return tc.With(tc.Job("", name, tc.ImageFinished, tc.Annotate("helm.sh/hook", events)), edits...)
}

func weight(n int) tc.Edit { return tc.Annotate("helm.sh/hook-weight", strconv.Itoa(n)) }

func deleted(policies string) tc.Edit { return tc.Annotate("helm.sh/hook-delete-policy", policies) }

// journal tells what happened to a namespace's Jobs and ConfigMaps, in the server's order.
type journal struct {
	t       *testing.T
	kinds   []object
	watches []watch.Interface
	marks   int
}

func newJournal(t *testing.T, ns string) *journal {
	t.Helper()
	j := &journal{t: t, kinds: []object{tc.Job(ns, "", tc.ImageFinished, tc.Set("spec.suspend", true)), settings(ns, "", "")}}
	for _, kind := range j.kinds {
		w, err := cluster.For(kind).Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name!=kube-root-ca.crt"})
		require.NoError(t, err)
		t.Cleanup(w.Stop)
		j.watches = append(j.watches, w)
	}
	return j
}

// next returns "+name" for each creation and "-name" for each deletion since the last call.
func (j *journal) next() []string {
	j.t.Helper()
	type entry struct {
		version int
		text    string
	}
	var entries []entry
	j.marks++
	mark := "journal-" + strconv.Itoa(j.marks) // the end of what there is to read
	for i, kind := range j.kinds {
		cluster.Apply(j.t, tc.With(kind, tc.Set("metadata.name", mark)))
		for event := range j.watches[i].ResultChan() {
			obj := event.Object.(object)
			if obj.GetName() == mark {
				break
			}
			if sign := map[watch.EventType]string{watch.Added: "+", watch.Deleted: "-"}[event.Type]; sign != "" {
				version, err := strconv.Atoi(obj.GetResourceVersion())
				require.NoError(j.t, err)
				entries = append(entries, entry{version, sign + obj.GetName()})
			}
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.version, b.version) })
	var texts []string
	for _, e := range entries {
		texts = append(texts, e.text)
	}
	return texts
}
