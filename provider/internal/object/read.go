package object

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/await/rules"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/schema/kinds"
)

// Refresh reads a stored object, whose inputs become what the cluster has in
// their place. The state is nil if it has gone, and comes with an error if it is not ready.
func (c *Client) Refresh(ctx context.Context, op Operation, old State) (*State, error) {
	if c.rendering() {
		return &old, nil
	}
	d, failed := directivesOf(old.Inputs), old.Unready
	old.Unready = false
	ctx, cancel := c.begin(ctx, op, directives{})
	defer cancel()
	live, err := c.read(ctx, old.Live)
	if live == nil {
		return nil, err
	}
	normalize(old.Inputs)
	if old.Live = live; !old.Borrowed {
		old.Inputs = inPlaceOf(old.Inputs, live)
	}
	if d.skips(c.opts.SkipAwait) {
		return &old, nil
	}
	switch verdict := await.Judge(live, d.waitFor); {
	case verdict.State != rules.Ready:
		err = fmt.Errorf("%s is not ready: %s", Describe(live), verdict.Message)
	case failed && rules.Judge(rules.Snapshot{Object: live, WaitFor: d.waitFor}).State != rules.Ready:
		err = fmt.Errorf("%s has not been seen ready since its wait failed; `pulumi up` waits for it again", Describe(live))
	}
	old.Unready = failed && err != nil
	return &old, err
}

// Import reads an object that the stack does not manage, and returns nil if
// there is none. hint may give the apiVersion and kind.
func (c *Client) Import(ctx context.Context, op Operation, id string, hint *unstructured.Unstructured) (*State, error) {
	target := identity(hint)
	op.Token.complete(target)
	namespace, name, qualified := strings.Cut(id, "/")
	if !qualified {
		namespace, name = "", id
	}
	target.SetNamespace(namespace)
	target.SetName(name)
	switch {
	case name == "" || strings.Contains(name, "/"):
		return nil, fmt.Errorf("%q is not the ID of a %s; write namespace/name, or the name alone", id, target.GetKind())
	case target.GetKind() == "":
		return nil, errors.New("this type does not say which kind to read; use one such as kubernetes:example.com/v1:Widget")
	case c.rendering():
		return nil, fmt.Errorf("cannot read %s: a provider with renderYamlToDirectory has no cluster", Describe(target))
	}
	ctx, cancel := c.begin(ctx, op, directives{})
	defer cancel()
	// Only the cluster can tell a custom kind's Patch from a kind of that name.
	if patched, cut := strings.CutSuffix(target.GetKind(), patchSuffix); cut {
		if _, err := c.locate(ctx, target); cluster.IsUnknownKind(err) {
			target.SetKind(patched)
		}
	}
	live, err := c.read(ctx, target)
	if live == nil {
		return nil, err
	}
	return &State{Live: live, Inputs: importedInputs(live), InitialAPIVersion: live.GetAPIVersion(), FieldManager: c.fieldManager(directives{}, "")}, nil
}

func importedInputs(live *unstructured.Unstructured) *unstructured.Unstructured {
	inputs := identity(live)
	kind, _ := kinds.Lookup(live.GroupVersionKind())
	whole := live.DeepCopy()
	for _, key := range kind.Inputs {
		if field, ok := whole.Object[key]; ok {
			inputs.Object[key] = field
		}
	}
	dropServerMetadata(inputs)
	dropAnnotations(inputs, corev1.LastAppliedConfigAnnotation, "deployment.kubernetes.io/revision")
	return inputs
}

func (c *Client) read(ctx context.Context, target *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live, err := c.get(ctx, target)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", Describe(target), explain(err, target))
	}
	return live, nil
}

// get returns nil if the object, or its whole kind, has gone.
func (c *Client) get(ctx context.Context, target *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	var live *unstructured.Unstructured
	ref, err := c.locate(ctx, target)
	if err == nil {
		live, err = c.cluster.Get(ctx, ref)
	}
	if err != nil {
		return nil, unlessGone(err)
	}
	return withoutMark(live), nil
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) || cluster.IsUnknownKind(err) {
		return nil
	}
	return err
}
