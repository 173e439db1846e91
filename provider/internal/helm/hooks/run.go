package hooks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

const (
	hookAnnotation    = "helm.sh/hook"
	waitForAnnotation = "pulumi.com/waitFor"
	// fieldManager is the same in every run, so that one run's fields do not conflict with the next's.
	fieldManager = "pulumi-kubernetes-hooks"
)

// Runner runs hooks on a provider's cluster.
type Runner struct {
	Objects *object.Client
	// Timeout bounds each write with its wait. Zero leaves that to the object and the provider.
	Timeout time.Duration
}

// written is a hook whose object may exist.
type written struct {
	Hook
	live *unstructured.Unstructured
}

// Run runs the hooks of an event one by one, and stops at the first that fails.
// Those that succeeded are deleted only then, since later ones may use them.
func (r Runner) Run(ctx context.Context, all []Hook, event Event) error {
	var done []written
	var failure error
	for _, hook := range Select(all, event) {
		report.Statusf(ctx, "running the %s", hook)
		live, err := r.run(ctx, hook)
		if err != nil {
			failure = errors.Join(fmt.Errorf("the %s failed: %w", hook, err), r.tidy(ctx, written{hook, live}, Failed))
			break
		}
		done = append(done, written{hook, live})
	}
	for _, hook := range slices.Backward(done) {
		failure = errors.Join(failure, r.tidy(ctx, hook, Succeeded))
	}
	if failure == nil && len(done) > 0 {
		report.Statusf(ctx, "ran the %s hooks", event)
	}
	return failure
}

// run returns the object that it wrote, if any, even with an error.
func (r Runner) run(ctx context.Context, hook Hook) (*unstructured.Unstructured, error) {
	old, err := r.find(ctx, hook.Object)
	switch {
	case err != nil:
		return nil, err
	case old == nil:
	case value.At(old.Live.Object, "metadata", "annotations", hookAnnotation) == nil:
		return nil, spare(ctx, hook)
	case hook.deletedAt(BeforeCreation) || runs(hook.Object): // or a Job that failed could never run again
		if err := r.delete(ctx, old.Live); err != nil {
			return nil, err
		}
	default:
		old.FieldManager = fieldManager
		return outcome(r.Objects.Update(ctx, r.operation(hook.Object), *old, awaited(hook.Object)))
	}
	return outcome(r.Objects.Create(ctx, r.operation(hook.Object), awaited(hook.Object)))
}

// spare handles a hook's namesake that no hook made. Helm would delete it.
func spare(ctx context.Context, hook Hook) error {
	if runs(hook.Object) {
		return errors.New("an object that is not a hook has its name; delete or rename that one")
	}
	report.Warnf(ctx, "the %s is not written, since an object that is not a hook has its name", hook)
	return nil
}

func outcome(state *object.State, err error) (*unstructured.Unstructured, error) {
	if state == nil {
		return nil, err
	}
	if err == nil && kindOf(state.Live) == podKind && value.At(state.Live.Object, "status", "phase") == "Failed" {
		err = errors.New("its pod ended in the phase Failed; its logs may say why")
	}
	return state.Live, err
}

// awaited copies obj with Helm's rule for hooks: Jobs and Pods are awaited to their end,
// whatever skipAwait the provider has, and CRDs until they can be used. Its own annotations win.
func awaited(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	given := func(key string) bool { return value.At(obj.Object, "metadata", "annotations", key) != nil }
	key, text := object.SkipAwaitAnnotation, fmt.Sprint(!runs(obj) && kindOf(obj) != crdKind)
	if kindOf(obj) == podKind {
		key, text = waitForAnnotation, rules.PodEnded
	}
	if !given(waitForAnnotation) && !given(object.SkipAwaitAnnotation) {
		_ = unstructured.SetNestedField(obj.Object, text, "metadata", "annotations", key) // a hook has annotations
	}
	return obj
}

func (r Runner) tidy(ctx context.Context, hook written, policy Policy) error {
	if hook.live == nil || !hook.deletedAt(policy) || ctx.Err() != nil {
		return nil
	}
	if err := r.delete(ctx, hook.live); err != nil {
		return fmt.Errorf("cleaning up the %s: %w", hook.Hook, err)
	}
	return nil
}

func (r Runner) delete(ctx context.Context, live *unstructured.Unstructured) error {
	directives := &unstructured.Unstructured{}
	directives.SetAnnotations(map[string]string{object.SkipAwaitAnnotation: "false"})
	return r.Objects.Delete(ctx, r.operation(live), object.State{Live: live, Inputs: directives})
}

// find returns nil if the cluster has no such object.
func (r Runner) find(ctx context.Context, obj *unstructured.Unstructured) (*object.State, error) {
	if obj.GetName() == "" {
		return nil, nil // it has generateName
	}
	return r.Objects.Import(ctx, r.operation(obj), (&object.State{Live: obj}).ID(), obj)
}

func (r Runner) operation(obj *unstructured.Unstructured) object.Operation {
	return object.Operation{Token: object.TokenOf(obj), Timeout: r.Timeout, FromChart: true}
}
