package object

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// Update writes new inputs over an object and waits for it, with results as for
// [Client.Create]. A refused write returns no state, so the stored one stands.
func (c *Client) Update(ctx context.Context, op Operation, old State, inputs *unstructured.Unstructured) (*State, error) {
	if op.Preview && value.HasUnknown(inputs.Object) {
		return nil, nil
	}
	normalize(inputs)
	normalize(old.Inputs)
	d := directivesOf(inputs)
	state := &State{Inputs: inputs, InitialAPIVersion: old.InitialAPIVersion, FieldManager: c.fieldManager(d, old.FieldManager)}
	if c.rendering() {
		return c.rerender(ctx, op, old, state)
	}
	ctx, cancel := c.begin(ctx, op, d)
	defer cancel()

	patch := op.Token.patches(inputs)
	u := &update{
		Client: c, op: op, old: old, inputs: inputs,
		owner: ownership{manager: state.FieldManager, previous: old.FieldManager, whole: !patch},
		// A CRD is replaced whole: half of one manager's schema and half of another's is neither.
		force: d.force || c.opts.EnablePatchForce || (isCRD(inputs) && !patch),
	}
	live, err := u.run(ctx)
	switch {
	case err == nil:
		return c.settle(ctx, op, u.ref, state, live, "updated")
	case op.Preview && c.inconclusive(ctx, err, inputs):
		return nil, nil
	case !op.Preview && u.sent && !refused(err):
		// With an error on record, the next run writes again, whichever inputs it has.
		return &old, fmt.Errorf("%s may have been updated: %w", Describe(old.Live), explain(err, inputs))
	}
	return nil, fmt.Errorf("cannot update %s: %w", Describe(old.Live), explain(err, inputs))
}

// update is one write over a stored object.
type update struct {
	*Client
	op     Operation
	old    State
	inputs *unstructured.Unstructured
	owner  ownership
	force  bool
	ref    cluster.Ref
	sent   bool
}

func (u *update) run(ctx context.Context) (result *unstructured.Unstructured, err error) {
	if u.ref, err = u.locate(ctx, u.inputs); err != nil {
		return nil, err
	}
	u.ref.Name = u.old.Live.GetName()
	err = cluster.Retry(ctx, func() (err error) {
		result, err = u.attempt(ctx)
		return err
	}, func(err error, elapsed time.Duration) bool {
		return apierrors.IsConflict(err) && len(conflicts(err)) == 0 && elapsed < cluster.Patience
	})
	return result, err
}

func (u *update) attempt(ctx context.Context) (*unstructured.Unstructured, error) {
	live, err := u.cluster.Get(ctx, u.ref)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	u.sent = true
	body := u.member(u.inputs).unround(addressed(u.inputs, u.ref))
	return u.tolerating(ctx, u.op, body, func() (*unstructured.Unstructured, error) {
		switch {
		case live == nil && u.opts.EnableServerSideApply:
			return u.cluster.Apply(ctx, u.ref, body, u.options(false))
		case live == nil:
			return u.cluster.Create(ctx, u.ref, body, u.options(false))
		case u.opts.EnableServerSideApply:
			return u.apply(ctx, body, live)
		}
		return u.merge(ctx, body, live)
	})
}

func (u *update) options(force bool) cluster.WriteOptions {
	return cluster.WriteOptions{Manager: u.owner.manager, DryRun: u.op.Preview, Force: force}
}

func (u *update) apply(ctx context.Context, body, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if len(u.op.IgnoreChanges) > 0 {
		ours, theirs, err := u.owner.fields(live)
		if err != nil {
			return nil, err
		}
		keepLive(body, live, ignoredPaths(u.op, body), ours, theirs)
	}
	// The server would credit an untracked object's fields to a manager of its own invention.
	force := u.force || value.At(live.Object, "metadata", "managedFields") == nil
	if !u.op.Preview {
		if err := u.adopt(ctx, u.ref, live, u.owner); err != nil {
			return nil, err
		}
		return u.cluster.Apply(ctx, u.ref, body, u.options(force))
	}
	// A preview cannot adopt, so inherited fields still conflict, and still stay.
	result, err := u.cluster.Apply(ctx, u.ref, body, u.options(force))
	if u.owner.inheritsAll(err, live) {
		result, err = u.cluster.Apply(ctx, u.ref, body, u.options(true))
	}
	if apierrors.IsInvalid(err) && slices.ContainsFunc(live.GetManagedFields(), u.owner.inherits) {
		return u.merge(ctx, body, live)
	}
	return result, err
}
