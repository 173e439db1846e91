package object

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/await/rules"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// Change is one difference between a stored object and its new inputs.
type Change struct {
	value.Change
	Replaces bool
}

// Diff is what an update would do.
type Diff struct {
	Changes []Change
	// Forced asks for an update though nothing differs.
	Forced bool
	// DeleteFirst is set when the replacement needs the old object's name.
	DeleteFirst bool
}

// Diff compares a stored object with new inputs, and modifies both. It makes a
// request only to judge a field that our types lack, or before a replacement.
func (c *Client) Diff(ctx context.Context, op Operation, old State, inputs *unstructured.Unstructured) (Diff, error) {
	ctx, cancel := context.WithTimeout(ctx, cluster.Patience)
	defer cancel()
	op.Token.complete(inputs)
	normalize(inputs)
	normalize(old.Inputs)
	ignored := ignoredPaths(op, inputs)
	changes := slices.DeleteFunc(value.Changes(c.baseline(old, inputs).Object, inputs.Object), func(change value.Change) bool {
		return slices.ContainsFunc(ignored, func(path value.Path) bool { return path.Contains(change.Path) })
	})

	diff := Diff{Forced: c.opts.AlwaysRender}
	if len(changes) > 0 {
		c.Changing(inputs)
		replacing := c.replacing(op.Token, old.Live, inputs)
		for _, change := range c.withoutUnknownFields(ctx, changes, old.Live, inputs) {
			replaces := slices.ContainsFunc(replacing, func(rule value.Path) bool { return touches(change, rule, old.Live.Object) })
			diff.Changes = append(diff.Changes, Change{change, replaces})
		}
	}
	d := directivesOf(inputs)
	if d.replaceUnready && c.unready(ctx, op, old.Live, d) {
		path := value.Path{"metadata", "annotations", "pulumi.com/replaceUnready"}
		diff.Changes = append(diff.Changes, Change{value.Change{Path: path, Old: "true", New: "true"}, true})
	}
	if !slices.ContainsFunc(diff.Changes, func(change Change) bool { return change.Replaces }) {
		return diff, nil
	}
	diff.DeleteFirst = !d.autonamed && inputs.GetName() == old.Live.GetName() &&
		cmp.Or(inputs.GetNamespace(), metav1.NamespaceDefault) == cmp.Or(old.Live.GetNamespace(), metav1.NamespaceDefault)
	if err := c.validateReplacement(ctx, op, inputs); err != nil {
		return Diff{}, fmt.Errorf("%s needs replacing, but %w", Describe(old.Live), err)
	}
	return diff, nil
}

// baseline returns the part of the stored object that its inputs spoke of, and
// gives it and the new inputs the same way to spell their identity.
func (c *Client) baseline(old State, inputs *unstructured.Unstructured) *unstructured.Unstructured {
	base := inPlaceOf(old.Inputs, old.Live)
	if old.Borrowed {
		base = old.Inputs
	}
	base.SetGroupVersionKind(old.Live.GroupVersionKind())
	if inputs.GetName() != "" {
		base.SetName(old.Live.GetName())
	}
	if old.Live.GetNamespace() == "" && !c.rendering() {
		base.SetNamespace("")
		inputs.SetNamespace("")
	} else {
		base.SetNamespace(cmp.Or(old.Live.GetNamespace(), metav1.NamespaceDefault))
		inputs.SetNamespace(cmp.Or(inputs.GetNamespace(), metav1.NamespaceDefault))
	}
	return base
}

var holdsData = []string{"Namespace", "PersistentVolume", "PersistentVolumeClaim", "CustomResourceDefinition.apiextensions.k8s.io"}

// unready reports whether the live object is known not to be ready.
func (c *Client) unready(ctx context.Context, op Operation, stored *unstructured.Unstructured, d directives) bool {
	if c.rendering() || op.Token.patches(stored) {
		return false
	}
	if slices.Contains(holdsData, stored.GroupVersionKind().GroupKind().String()) {
		report.Warnf(ctx, "pulumi.com/replaceUnready is ignored on a %s, since replacing one loses what it holds", stored.GetKind())
		return false
	}
	live, err := c.get(ctx, stored)
	if err != nil {
		report.Warnf(ctx, "cannot tell whether pulumi.com/replaceUnready applies to %s: %v", Describe(stored), err)
	}
	return live != nil && await.Judge(live, d.waitFor).State != rules.Ready
}
