package await

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// headStart is how long a write that may leave no lasting pod is trusted to back
// a Service when it is not awaited. By then its pods are there to be found.
const headStart = 10 * time.Second

// workloads remembers the pod labels of what the caller has written, or is going to.
type workloads struct {
	mu      sync.Mutex
	written map[id]*workload
	planned map[string][]workload // by group
}

type id struct{ kind, namespace, name string }

func idOf(obj *unstructured.Unstructured) id {
	return id{obj.GetKind(), obj.GetNamespace(), obj.GetName()}
}

func (i id) String() string { return fmt.Sprintf("%s %q", i.kind, i.name) }

type workload struct {
	id

	labels    labels.Set
	wantsPods bool
	// until is zero for a workload that keeps its pods running.
	until            time.Time
	awaiting, failed bool
}

func asWorkload(obj *unstructured.Unstructured) (_ workload, ok bool) {
	w := workload{id: idOf(obj)}
	w.labels, _, _ = unstructured.NestedStringMap(obj.Object, "spec", "template", "metadata", "labels")
	spec, _ := obj.Object["spec"].(map[string]any)
	switch obj.GroupVersionKind().GroupKind().String() {
	case "Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps", "ReplicationController":
	case "Pod":
		w.labels = obj.GetLabels()
		fallthrough
	case "Job.batch", "DaemonSet.apps":
		w.until = time.Now().Add(headStart)
	default:
		return w, false
	}
	w.wantsPods = spec["replicas"] != int64(0) && spec["paused"] != true && spec["suspend"] != true
	return w, true
}

func (ws *workloads) wrote(obj *unstructured.Unstructured) {
	w, ok := asWorkload(obj)
	if !ok {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.written == nil {
		ws.written = map[id]*workload{}
	}
	ws.written[w.id] = &w
}

func (ws *workloads) expect(group string, obj *unstructured.Unstructured) {
	w, ok := asWorkload(obj)
	if !ok || group == "" {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.planned == nil {
		ws.planned = map[string][]workload{}
	}
	ws.planned[group] = append(ws.planned[group], w)
}

func (ws *workloads) awaiting(obj *unstructured.Unstructured) {
	ws.wrote(obj)
	ws.update(obj, func(w *workload) { w.awaiting = true })
}

func (ws *workloads) awaited(obj *unstructured.Unstructured, err error) {
	ws.update(obj, func(w *workload) {
		w.awaiting, w.failed = false, err != nil && !errors.Is(err, context.Canceled)
		if !w.until.IsZero() {
			w.until = time.Now()
		}
	})
}

func (ws *workloads) forget(obj *unstructured.Unstructured) {
	ws.update(obj, func(w *workload) { delete(ws.written, w.id) })
}

func (ws *workloads) update(obj *unstructured.Unstructured, change func(*workload)) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w := ws.written[idOf(obj)]; w != nil {
		change(w)
	}
}

// backing names a workload that can back a Service, and one that was to and has failed.
type backing struct {
	live, failed string
	// awaited says that a live one has a wait of its own.
	awaited bool
}

func (ws *workloads) behind(namespace string, selector labels.Set) (found backing) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, w := range ws.written {
		switch {
		case w.namespace != namespace || !w.wantsPods || !selects(selector, w.labels):
		case w.failed:
			found.failed = max(found.failed, w.String())
		case w.awaiting || w.until.IsZero() || time.Now().Before(w.until):
			found.live, found.awaited = max(found.live, w.String()), found.awaited || w.awaiting
		}
	}
	return found
}

// expected reports whether a member of group will match. It may leave its namespace to a default.
func (ws *workloads) expected(group, namespace string, selector labels.Set) bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return slices.ContainsFunc(ws.planned[group], func(w workload) bool {
		return (w.namespace == namespace || w.namespace == "") && selects(selector, w.labels)
	})
}

func (ws *workloads) all() []workload {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	all := slices.Concat(slices.Collect(maps.Values(ws.planned))...)
	for _, w := range ws.written {
		all = append(all, *w)
	}
	return all
}

func selects(selector, set labels.Set) bool {
	return labels.ValidatedSetSelector(selector).Matches(set)
}
