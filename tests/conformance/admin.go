package conformance

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// This file holds what a scenario does as someone else, past the proxy and the
// provider. Each change makes the next verdict due.

func (t *trial) client(o object) dynamic.ResourceInterface {
	resource := tc.ResourceOf(o)
	if o.GetKind() == "Gateway" {
		resource.Resource = "gateways" // apimachinery guesses "gatewaies"
	}
	return t.cluster.Dynamic().Resource(resource).Namespace(o.GetNamespace())
}

// given creates or updates objects.
func (t *trial) given(objects ...object) {
	for _, o := range objects {
		_, err := t.client(o).Apply(t.ctx, o.GetName(), o, metav1.ApplyOptions{FieldManager: tc.FieldManager, Force: true})
		t.must(err)
	}
	t.mark()
}

// live returns the object as it is now, or nil.
func (t *trial) live(o object) object {
	live, err := t.client(o).Get(t.ctx, o.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	t.must(err)
	return live
}

// all lists the objects of a kind in the namespace.
func (t *trial) all(apiVersion, kind string) (objects []object) {
	list, err := t.client(t.any(apiVersion, kind)).List(t.ctx, metav1.ListOptions{})
	t.must(err)
	for i := range list.Items {
		objects = append(objects, &list.Items[i])
	}
	return objects
}

// any stands for every object of a kind in the namespace.
func (t *trial) any(apiVersion, kind string) object { return tc.New(apiVersion, kind, t.ns, "") }

func (t *trial) patch(o object, patch fields, subresource ...string) {
	body, err := json.Marshal(patch)
	t.must(err)
	_, err = t.client(o).Patch(t.ctx, o.GetName(), types.MergePatchType, body, metav1.PatchOptions{}, subresource...)
	t.must(err)
	t.mark()
}

// setStatus plays the object's controller.
func (t *trial) setStatus(o object, status fields) { t.patch(o, fields{"status": status}, "status") }

// pin gives an object a finalizer, and unpin removes them all.
func (t *trial) pin(o object) {
	t.patch(o, fields{"metadata": fields{"finalizers": []string{finalizer}}})
}

func (t *trial) unpin(o object) { t.patch(o, fields{"metadata": fields{"finalizers": nil}}) }

// discard starts an object's deletion.
func (t *trial) discard(o object) {
	t.must(t.client(o).Delete(t.ctx, o.GetName(), metav1.DeleteOptions{}))
	t.mark()
}

// release lets held pods start.
func (t *trial) release() {
	t.cluster.Node().Release(t.ns)
	t.mark()
}

// reaches waits until an object shows every fragment. One without a name stands for any of its kind.
func (t *trial) reaches(o object, fragments ...string) {
	ctx, cancel := context.WithTimeout(t.ctx, tc.Patience)
	defer cancel()
	var options metav1.ListOptions
	if o.GetName() != "" {
		options.FieldSelector = "metadata.name=" + o.GetName()
	}
	options.ResourceVersion = "0" // a watch from the latest version stalls until the server's cache catches up
	changes, err := t.client(o).Watch(ctx, options)
	t.must(err)
	defer changes.Stop()
	last := "nothing"
	for change := range changes.ResultChan() {
		if seen, ok := change.Object.(object); ok {
			if last = state(seen); shows(last, fragments) {
				t.mark()
				return
			}
		}
	}
	t.failf("the cluster's %s never showed %s, only %s", o.GetKind(), fragments, last)
}

// state returns all but an object's spec and managed fields, as compact JSON with sorted keys.
func state(o object) string {
	if o == nil {
		return "nothing"
	}
	o = o.DeepCopy()
	o.SetManagedFields(nil)
	delete(o.Object, "spec")
	encoded, _ := json.Marshal(o.Object) // it was decoded from JSON
	return string(encoded)
}

func shows(state string, fragments []string) bool {
	return !slices.ContainsFunc(fragments, func(f string) bool { return !strings.Contains(state, f) })
}
