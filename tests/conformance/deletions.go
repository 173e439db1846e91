package conformance

import (
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func propagation(policy string) tc.Edit {
	return tc.Annotate("pulumi.com/deletionPropagationPolicy", policy)
}

// destroyWithPinnedPod deletes a Deployment whose pod cannot go yet.
func destroyWithPinnedPod(t *trial, edits ...tc.Edit) (op *operation, pod object) {
	o := t.ensure(t.deployment(tc.ImageReady, edits...))
	pod = t.onlyPod()
	t.pin(pod)
	return t.destroy(o), pod
}

func heldByFinalizer(t *trial, o object) {
	op := t.destroy(t.ensure(o)).waits()
	t.unpin(o)
	op.deleted()
}

var deletions = []Scenario{
	{Name: "finalizer", run: func(t *trial) { heldByFinalizer(t, t.configMap(app, pinned)) }},
	{Name: "custom-resource", run: func(t *trial) { heldByFinalizer(t, t.gadget(pinned)) }},
	{Name: "namespace", run: func(t *trial) {
		t.destroy(t.ensure(t.namespace())).waits().deleted() // its controller starts after five seconds
	}},
	{Name: "already-gone", run: func(t *trial) {
		o := t.ensure(t.configMap(app))
		t.discard(o)
		t.destroy(o).deleted()
	}},
	{Name: "namesake-takes-its-place", run: func(t *trial) {
		t.killWatches()
		op := t.destroy(t.ensure(t.configMap(app, pinned))).waits()
		t.unpin(op.object)
		t.given(op.object)
		op.succeeds()
		t.expect(t.live(op.object).GetDeletionTimestamp() == nil, "it deleted the new object too")
	}},
	{Name: "foreground-by-default", run: func(t *trial) {
		op, pod := destroyWithPinnedPod(t)
		op.waits()
		t.unpin(pod)
		op.deleted()
	}},
	{Name: "background", run: func(t *trial) {
		op, pod := destroyWithPinnedPod(t, propagation("Background"))
		op.deleted()
		t.reaches(pod, "deletionTimestamp")
	}},
	{Name: "orphan", run: func(t *trial) {
		op, _ := destroyWithPinnedPod(t, propagation("orphan"))
		op.deleted()
		sets := t.all("apps/v1", "ReplicaSet")
		t.expect(len(sets) == 1 && len(sets[0].GetOwnerReferences()) == 0, "the ReplicaSet was not orphaned")
	}},
	{Name: "skip-await", run: func(t *trial) {
		op, _ := destroyWithPinnedPod(t, skipAwait)
		op.succeeds().left("deletionTimestamp")
	}},
}
