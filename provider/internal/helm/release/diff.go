package release

import (
	"context"
	"reflect"
	"slices"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// null stands in a change for a null value, which in Helm removes a default and so differs from none.
const null = "null"

// DriftKey is the output that holds [State.Drift].
const DriftKey = "drift"

// inert lists the inputs that say how to get or deploy a chart, and not what is deployed.
var inert = []value.Path{
	{"allowNullValues"}, {"atomic"}, {"cleanupOnFail"}, {"createNamespace"}, {"dependencyUpdate"}, {"devel"},
	{"disableCRDHooks"}, {"keyring"}, {"lint"}, {"replace"}, {"takeOwnership"}, {"timeout"}, {"verify"},
	{"repositoryOpts", "caFile"}, {"repositoryOpts", "certFile"}, {"repositoryOpts", "keyFile"},
	{"repositoryOpts", "username"}, {"repositoryOpts", "password"},
}

// Diff compares a stored release with new inputs. It never renders, so random output is no change.
func (c *Client) Diff(ctx context.Context, call Call, old *State, inputs map[string]any) object.Diff {
	changes := inputChanges(call, old, inputs)
	if c.Options.SkipUpdateUnreachable && cluster.IsUnreachable(c.Cluster.Reach(ctx)) {
		return replacing(changes)
	}
	changes = append(changes, repairs(call, old)...)
	// A refresh calls Diff with no Check before it, and is not about the program's chart.
	if chart := c.checkedChart(call.URN); chart != nil {
		if chart.Metadata.Version == old.Status.Version && old.Inputs["chart"] == inputs["chart"] && c.edited(ctx, call, old, chart) {
			changes = append(changes, value.Change{Path: value.Path{"chart"}, Old: old.Inputs["chart"], New: inputs["chart"]})
		}
		if len(changes) == 0 && c.findUnfinished(ctx, call.URN, old.Status.Namespace, old.Status.Name) != "" {
			changes = append(changes, value.Change{Path: value.Path{"status"}, Old: old.Status.Status, New: value.Unknown})
		}
		if len(changes) == 0 {
			c.Checked.Delete(call.URN)
		}
	}
	return replacing(changes)
}

// repairs lists the drift that calls for an upgrade.
func repairs(call Call, old *State) (changes []value.Change) {
	for name, problem := range old.Drift {
		if !within(call.IgnoreChanges, DriftKey, name) {
			changes = append(changes, value.Change{Path: value.Path{DriftKey, name}, Old: problem})
		}
	}
	return changes
}

func replacing(changes []value.Change) (diff object.Diff) {
	for _, change := range changes {
		diff.Changes = append(diff.Changes, object.Change{Change: change, Replaces: change.Path[0] == "name" || change.Path[0] == "namespace"})
	}
	return diff
}

// inputChanges lists what inputs want that the release lacks, and what they no longer want.
func inputChanges(call Call, old *State, inputs map[string]any) []value.Change {
	changes := threeWay(nil, old.Inputs, old.Outputs(), shaped(inputs))
	return slices.DeleteFunc(changes, func(change value.Change) bool { return within(call.IgnoreChanges, change.Path...) })
}

func threeWay(path value.Path, before, live, after map[string]any) (changes []value.Change) {
	at := func(key string) value.Path { return append(slices.Clone(path), key) }
	for key := range before {
		if _, kept := after[key]; !kept {
			changes = append(changes, value.Change{Path: at(key), Old: spelled(before, key)})
		}
	}
	for key, wanted := range after {
		has, found := live[key]
		wantedFields, wantsMap := wanted.(map[string]any)
		if fields, hasMap := has.(map[string]any); hasMap && wantsMap {
			beforeFields, _ := before[key].(map[string]any)
			changes = append(changes, threeWay(at(key), beforeFields, fields, wantedFields)...)
		} else if !found || !reflect.DeepEqual(has, wanted) {
			changes = append(changes, value.Change{Path: at(key), Old: spelled(live, key), New: spelled(after, key)})
		}
	}
	return changes
}

func spelled(fields map[string]any, key string) any {
	field, found := fields[key]
	if found && field == nil {
		return null
	}
	return field
}

func within(paths []value.Path, path ...any) bool {
	return slices.ContainsFunc(paths, func(outer value.Path) bool { return outer.Contains(path) })
}

// onlyInert reports whether a new revision would be the same as the last, as far as inputs go.
func onlyInert(changes []value.Change) bool {
	return !slices.ContainsFunc(changes, func(change value.Change) bool { return !within(inert, change.Path...) })
}
