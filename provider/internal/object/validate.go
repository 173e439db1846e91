package object

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/schema/kinds"
)

// tryCreate has the server judge obj, and creates nothing. The server reads and
// validates an object before it looks for one of the same name.
func (c *Client) tryCreate(ctx context.Context, obj *unstructured.Unstructured) error {
	ref, err := c.locate(ctx, obj)
	if err == nil {
		_, err = c.cluster.Create(ctx, ref, addressed(obj, ref), cluster.WriteOptions{Manager: createManager, DryRun: true})
	}
	return err
}

// validateReplacement fails if the new object could never be created, since the
// old one may be deleted first. Refusals that the old one may cause are let by.
func (c *Client) validateReplacement(ctx context.Context, op Operation, inputs *unstructured.Unstructured) error {
	if c.rendering() || op.Token.patches(inputs) || inputs.GetName() == "" || value.HasUnknown(inputs.Object) || c.crds.isChanging(inputs) {
		return nil
	}
	err := c.tryCreate(ctx, inputs)
	if op.FromChart && cluster.IsMalformed(err) {
		inputs = inputs.DeepCopy()
		c.stripUnknownFields(ctx, inputs)
		err = c.tryCreate(ctx, inputs)
	}
	if cluster.IsMalformed(err) || (apierrors.IsInvalid(err) && !says(err, alreadyAllocated, "admission webhook")) {
		return explain(err, inputs)
	}
	return nil
}

// withoutUnknownFields drops the additions that the server has no field for.
// Upstream left such fields out of stored inputs, so they would differ for ever.
func (c *Client) withoutUnknownFields(ctx context.Context, changes []value.Change, stored, inputs *unstructured.Unstructured) []value.Change {
	gvk := inputs.GroupVersionKind()
	suspect := func(change value.Change) bool {
		return change.Old == nil && value.At(stored.Object, change.Path...) == nil && !declares(goType(gvk), change.Path)
	}
	if !slices.ContainsFunc(changes, suspect) || c.rendering() || c.crds.isChanging(inputs) {
		return changes
	}
	// Any new field of a custom kind is suspect, and its update will tell anyway.
	if _, builtin := kinds.Lookup(gvk); !builtin && slices.ContainsFunc(changes, func(change value.Change) bool { return !suspect(change) }) {
		return changes
	}
	probe := addressed(inputs, cluster.Ref{Name: stored.GetName(), Namespace: stored.GetNamespace()})
	value.DropUnknown(probe.Object)
	unknown := c.stripUnknownFields(ctx, probe)
	return slices.DeleteFunc(changes, func(change value.Change) bool {
		if !suspect(change) || !slices.ContainsFunc(unknown, func(path value.Path) bool { return path.Contains(change.Path) }) {
			return false
		}
		report.Warnf(ctx, "%s has the unknown field %s, which has no effect; correct or remove it", Describe(stored), change.Path)
		return true
	})
}

// tolerating sends a write. If a chart's object has unknown fields, it warns of
// them and sends it again without.
func (c *Client) tolerating(ctx context.Context, op Operation, body *unstructured.Unstructured,
	write func() (*unstructured.Unstructured, error),
) (*unstructured.Unstructured, error) {
	live, err := write()
	for dropRefusedNulls(body, err) {
		live, err = write()
	}
	if !op.FromChart || !cluster.IsMalformed(err) || (op.Preview && c.crds.isChanging(body)) {
		return live, err
	}
	unknown := c.stripUnknownFields(ctx, body)
	if len(unknown) == 0 {
		return nil, err
	}
	for _, path := range unknown {
		report.Warnf(ctx, "the chart gives %s the unknown field %s, which is left out", Describe(body), path)
	}
	return write()
}

// dropRefusedNulls removes the nulls that err objects to, and reports whether there were
// any. A POST prunes those that a custom kind does not allow, but an apply refuses them.
func dropRefusedNulls(body *unstructured.Unstructured, err error) (dropped bool) {
	for _, cause := range causes(err) {
		if path := resolveField(body.Object, cause.Field); apierrors.IsInvalid(err) && path != nil && value.At(body.Object, path...) == nil {
			removeField(body, path)
			dropped = true
		}
	}
	return dropped
}

func removeField(obj *unstructured.Unstructured, path value.Path) {
	last := len(path) - 1
	delete(value.At(obj.Object, path[:last]...).(map[string]any), path[last].(string))
}

// stripUnknownFields removes from obj the fields that the server does not know, and lists them.
func (c *Client) stripUnknownFields(ctx context.Context, obj *unstructured.Unstructured) []value.Path {
	const reportedAtOnce = 100
	var stripped []value.Path
	for {
		before := len(stripped)
		for _, name := range unknownFieldNames(c.tryCreate(ctx, obj)) {
			if path := resolveField(obj.Object, name); path != nil {
				removeField(obj, path)
				stripped = append(stripped, path)
			}
		}
		if len(stripped)-before < reportedAtOnce {
			return stripped
		}
	}
}

var unknownField = regexp.MustCompile(`unknown field ("(?:[^"\\]|\\.)*")`)

func unknownFieldNames(err error) []string {
	if !cluster.IsMalformed(err) {
		return nil
	}
	var names []string
	for _, match := range unknownField.FindAllStringSubmatch(err.Error(), -1) {
		if name, err := strconv.Unquote(match[1]); err == nil && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// resolveField finds the field that the server calls name, such as
// spec.ports[0].name. Keys may hold dots, so only the tree can tell where they end.
func resolveField(tree any, name string) value.Path {
	switch tree := tree.(type) {
	case map[string]any:
		if _, ok := tree[name]; ok {
			return value.Path{name}
		}
		for key, field := range tree {
			if rest, ok := strings.CutPrefix(name, key); ok && (rest[0] == '.' || rest[0] == '[') {
				if inner := resolveField(field, strings.TrimPrefix(rest, ".")); inner != nil {
					return append(value.Path{key}, inner...)
				}
			}
		}
	case []any:
		digits, rest, _ := strings.Cut(strings.TrimPrefix(name, "["), "]")
		if index, err := strconv.Atoi(digits); err == nil && index >= 0 {
			if inner := resolveField(value.At(tree, index), strings.TrimPrefix(rest, ".")); inner != nil {
				return append(value.Path{index}, inner...)
			}
		}
	}
	return nil
}
