package object

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilrand "k8s.io/apimachinery/pkg/util/rand"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/schema/kinds"
)

const (
	// markAnnotation tells an object that we posted from anyone else's, when the
	// reply is lost. It is in no state, and the first update removes it.
	markAnnotation = "readywatch/create-id"
	beingDeleted   = "object is being deleted"
	// lastLook bounds the search for an object after its operation has run out of time.
	lastLook = 2 * time.Second
)

// Create creates an object and waits for it. If the object exists, its state is
// returned, even with an error. A preview that cannot tell returns neither.
func (c *Client) Create(ctx context.Context, op Operation, inputs *unstructured.Unstructured) (*State, error) {
	d := directivesOf(inputs)
	state := &State{Inputs: inputs, InitialAPIVersion: inputs.GetAPIVersion(), FieldManager: c.fieldManager(d, "")}
	c.Changing(inputs)
	if op.Preview && (value.HasUnknown(inputs.Object) || op.Token.patches(inputs) || !c.opts.EnableServerSideApply) {
		return nil, nil
	}
	if c.rendering() {
		return c.render(ctx, op, state)
	}
	ctx, cancel := c.begin(ctx, op, d)
	defer cancel()

	w := &creation{Client: c, op: op, inputs: inputs, name: cmp.Or(inputs.GetName(), GenerateName(inputs))}
	shared := c.member(inputs).Shared
	if op.Token.patches(inputs) || (c.opts.UpsertExistingObjects && c.opts.EnableServerSideApply && !shared) {
		w.options = cluster.WriteOptions{Manager: state.FieldManager, DryRun: op.Preview, Force: d.force || c.opts.EnablePatchForce}
	} else {
		w.mark, w.options = rand.Text(), cluster.WriteOptions{Manager: createManager, DryRun: op.Preview}
	}
	live, err := w.run(ctx)
	if live != nil && w.mark == "" && !op.Preview && !op.Token.patches(inputs) {
		c.upserted.Store(keyOf(live), state.FieldManager)
	}
	if shared && !op.Preview && apierrors.IsAlreadyExists(err) && !says(err, beingDeleted) {
		if live, err = c.cluster.Get(ctx, w.ref); err == nil {
			state.Borrowed = len(value.Changes(inPlaceOf(inputs, live).Object, inputs.Object)) > 0
		}
	}
	switch {
	case err == nil:
		return c.settle(ctx, op, w.ref, state, live, "created")
	case op.Preview && c.inconclusive(ctx, err, inputs):
		return nil, nil
	case live != nil:
		state.Live = live
		return state, fmt.Errorf("%s may have been created: %w", Describe(live), explain(err, inputs))
	}
	return nil, fmt.Errorf("cannot create %s: %w", Describe(inputs), explain(err, inputs))
}

// GenerateName does what the server would, so that a retry cannot make a second object.
func GenerateName(obj *unstructured.Unstructured) string {
	const longestPrefix, suffix = 58, 5
	prefix := obj.GetGenerateName()
	return prefix[:min(len(prefix), longestPrefix)] + utilrand.String(suffix)
}

// Premature reports whether a write was refused for a reason that passes by itself.
func Premature(err error) bool {
	return says(err, beingDeleted, "error looking up service account", "status unknown for quota")
}

// creation is the first write of an object: a POST if it has a mark, else an apply.
type creation struct {
	*Client
	op         Operation
	inputs     *unstructured.Unstructured
	name, mark string
	options    cluster.WriteOptions
	ref        cluster.Ref
}

// run returns an object with an error when it cannot tell whether that exists.
func (w *creation) run(ctx context.Context) (*unstructured.Unstructured, error) {
	var live *unstructured.Unstructured
	err := cluster.Retry(ctx, func() (err error) {
		live, err = w.attempt(ctx)
		return err
	}, func(err error, elapsed time.Duration) bool {
		return !w.op.Preview && elapsed < cluster.Patience && w.premature(err)
	})
	if err == nil || w.op.Preview || w.ref.Name == "" || unsent(err) || cluster.IsUnsent(err) {
		return live, err
	}
	return w.recover(ctx, err)
}

func (w *creation) attempt(ctx context.Context) (*unstructured.Unstructured, error) {
	ref, err := w.locate(ctx, w.inputs)
	if err != nil {
		return nil, err
	}
	ref.Name = w.name
	w.ref = ref
	body, send := w.member(w.inputs).unround(addressed(w.inputs, ref)), w.cluster.Apply
	if w.mark != "" {
		send = w.cluster.Create
		if !w.op.Preview {
			setEntry(body, "annotations", markAnnotation, w.mark)
		}
	}
	return w.tolerating(ctx, w.op, body, func() (*unstructured.Unstructured, error) { return send(ctx, ref, body, w.options) })
}

// premature reports whether a create lacks something that may be on its way.
func (w *creation) premature(err error) bool {
	_, builtin := kinds.Lookup(w.inputs.GroupVersionKind())
	return lacksNamespace(err) || (!builtin && (cluster.IsUnknownKind(err) || apierrors.IsNotFound(err))) || Premature(err)
}

// recover looks whether an attempt whose reply was lost took effect. Its retry
// need not fail with AlreadyExists: a quota or a node port may be taken first.
func (w *creation) recover(ctx context.Context, failure error) (*unstructured.Unstructured, error) {
	if w.mark == "" && refused(failure) {
		return nil, failure
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastLook)
		defer cancel()
	}
	live, err := w.cluster.Get(cluster.Urgent(ctx), w.ref)
	switch {
	case err == nil && w.mark != "" && value.At(live.Object, "metadata", "annotations", markAnnotation) == w.mark:
		return live, nil
	case err == nil && w.mark == "" && manages(live, w.options.Manager):
		return live, failure
	case err != nil && !refused(err) && !refused(failure) && w.randomlyNamed():
		// Nobody else has this random name, and forgetting it could leave two objects.
		return addressed(w.inputs, w.ref), failure
	}
	return nil, failure
}

// randomSuffix ends a default auto-name. The engine's autonaming settings may give names that have none.
var randomSuffix = regexp.MustCompile(`-[0-9a-f]{7,}$`)

func (w *creation) randomlyNamed() bool {
	return w.inputs.GetName() == "" || directivesOf(w.inputs).autonamed && randomSuffix.MatchString(w.name)
}
