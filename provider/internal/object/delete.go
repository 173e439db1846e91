package object

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// slowToGo lists the kinds whose deletion skipAwait leaves unawaited. Others are
// awaited regardless, since a finalizer's controller may be deleted next.
var slowToGo = []string{"Namespace", "Pod", "ReplicationController", "DaemonSet.apps", "Deployment.apps", "StatefulSet.apps", "Job.batch"}

// Delete deletes an object and waits until it has gone. For a Patch, or an object
// that another resource has just taken over, it only gives up the fields. An
// object that is missing already is a success.
func (c *Client) Delete(ctx context.Context, op Operation, old State) error {
	if c.rendering() {
		return c.unrender(old.Live)
	}
	d := directivesOf(old.Inputs)
	ctx, cancel := c.begin(ctx, op, d)
	defer cancel()
	var going *unstructured.Unstructured
	ref, err := c.locate(ctx, old.Live)
	if heir, ok := c.upserted.Load(keyOf(old.Live)); err == nil && ok && heir != old.FieldManager {
		report.Warnf(ctx, "%s is left in the cluster, because another resource has taken it over", Describe(old.Live))
		return c.release(ctx, ref, old)
	}
	if err == nil && op.Token.patches(old.Live) {
		return c.release(ctx, ref, old)
	}
	if err == nil {
		going, err = c.cluster.Delete(ctx, ref, d.propagation)
	}
	if unlessGone(err) != nil {
		return fmt.Errorf("cannot delete %s: %w", Describe(old.Live), explain(err, old.Live))
	}
	if going == nil || (d.skips(c.opts.SkipAwait) && slices.Contains(slowToGo, old.Live.GroupVersionKind().GroupKind().String())) {
		return nil
	}
	if _, err := wait(ctx, c.waiter.Gone, "gone", await.Request{Resource: ref.Resource, Object: going}); err != nil {
		return fmt.Errorf("%s is being deleted, but has not gone: %w", Describe(old.Live), err)
	}
	return nil
}

// release applies no fields as the resource's manager.
func (c *Client) release(ctx context.Context, ref cluster.Ref, old State) error {
	live, err := c.cluster.Get(ctx, ref)
	if err == nil {
		nothing := identity(live)
		nothing.SetUID(live.GetUID()) // so that the apply cannot bring back an object that goes meanwhile
		_, err = c.cluster.Apply(ctx, ref, nothing, cluster.WriteOptions{Manager: old.FieldManager})
	}
	switch {
	case unlessGone(err) == nil, says(err, "uid mismatch"):
		return nil
	case apierrors.IsInvalid(err):
		return fmt.Errorf("cannot remove the patch from %s, which needs its fields: %w; "+
			"give them to another field manager first, or set the retainOnDelete resource option", Describe(old.Live), Reword(err))
	}
	return fmt.Errorf("cannot remove the patch from %s: %w", Describe(old.Live), explain(err, old.Live))
}
