package object

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	smdvalue "sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// ignoredPaths spells ignoreChanges as normalised inputs do.
func ignoredPaths(op Operation, inputs *unstructured.Unstructured) []value.Path {
	paths := slices.Clone(op.IgnoreChanges)
	for i, path := range paths {
		if IsSecret(inputs) && len(path) > 0 && path[0] == "stringData" {
			paths[i] = append(value.Path{"data"}, path[1:]...)
		}
	}
	return paths
}

// keepLive edits body so that writing it changes nothing at the given paths.
func keepLive(body, live *unstructured.Unstructured, paths []value.Path, ours, theirs *fieldpath.Set) {
	if len(paths) == 0 {
		return
	}
	live = live.DeepCopy()
	dropServerMetadata(live)
	dropAnnotations(live, markAnnotation)
	delete(live.Object, "status")
	for _, path := range paths {
		if len(path) > 0 {
			keep(body.Object, live.Object, path, claim{below: ours}, claim{below: theirs})
		}
	}
}

// claim is what a manager owns at one place in an object, and below it.
type claim struct {
	here  bool
	below *fieldpath.Set
}

func (c claim) exists() bool { return c.here || !c.below.Empty() }

func (c claim) at(step fieldpath.PathElement) claim {
	return claim{c.below.Members.Has(step), c.below.WithPrefix(step)}
}

// atItem follows the claim into a list item, which the set knows by its key fields.
func (c claim) atItem(item any) claim {
	found := claim{below: fieldpath.NewSet()}
	// Not All, whose iterator panics on an early exit.
	c.below.Children.Iterate(func(step fieldpath.PathElement) {
		if step.Key != nil && !slices.ContainsFunc(*step.Key, func(key smdvalue.Field) bool {
			return !smdvalue.Equals(key.Value, smdvalue.NewValueInterface(value.At(item, key.Name)))
		}) {
			found = c.at(step)
		}
	})
	return found
}

// keep returns want with the live value at path. A field that only others own
// is left out instead, so that they can go on changing it without a conflict.
func keep(want, live any, path value.Path, ours, theirs claim) any {
	if len(path) == 0 {
		if theirs.exists() && !ours.exists() {
			return nil
		}
		return live
	}
	if items, ok := want.([]any); ok {
		for i, item := range items {
			if path[0] != "*" && path[0] != i {
				continue
			}
			if twin := counterpart(item, i, live); twin != nil && len(path) == 1 {
				items[i] = twin
			} else if twin != nil {
				items[i] = keep(item, twin, path[1:], ours.atItem(twin), theirs.atItem(twin))
			}
		}
		return items
	}
	fields, isMap := want.(map[string]any)
	if !isMap && want != nil {
		return want
	}
	if fields = keepFields(fields, live, path, ours, theirs); want == nil && len(fields) == 0 {
		return nil
	}
	return fields
}

func keepFields(fields map[string]any, live any, path value.Path, ours, theirs claim) map[string]any {
	if fields == nil {
		fields = map[string]any{}
	}
	liveFields, _ := live.(map[string]any)
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(fields)), maps.Keys(liveFields)) {
		if path[0] != "*" && path[0] != key {
			continue
		}
		step := fieldpath.PathElement{FieldName: &key}
		if fields[key] = keep(fields[key], liveFields[key], path[1:], ours.at(step), theirs.at(step)); fields[key] == nil {
			delete(fields, key)
		}
	}
	return fields
}

// counterpart finds an item in the live list: by name, since others may have inserted items, else by index.
func counterpart(item any, index int, live any) any {
	name, named := value.At(item, "name").(string)
	if !named || value.At(live, index, "name") == name {
		return value.At(live, index)
	}
	items, _ := live.([]any)
	if i := slices.IndexFunc(items, func(other any) bool { return value.At(other, "name") == name }); i >= 0 {
		return items[i]
	}
	return nil
}
