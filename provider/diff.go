package provider

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// parsePaths reads the ignoreChanges option.
func parsePaths(texts []string) ([]value.Path, error) {
	var paths []value.Path
	for _, text := range texts {
		path, err := resource.ParsePropertyPath(text)
		if err != nil {
			return nil, fmt.Errorf("ignoreChanges has the malformed path %q: %w", text, err)
		}
		for i, step := range path {
			if key, ok := step.(string); ok && toDashes[key] != "" {
				path[i] = toDashes[key]
			}
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func encodeDiff(diff object.Diff) *pulumirpc.DiffResponse {
	resp := &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE, HasDetailedDiff: true}
	if len(diff.Changes) == 0 && !diff.Forced {
		return resp
	}
	resp.Changes, resp.DeleteBeforeReplace = pulumirpc.DiffResponse_DIFF_SOME, diff.DeleteFirst
	resp.DetailedDiff = make(map[string]*pulumirpc.PropertyDiff, len(diff.Changes))
	for _, change := range diff.Changes {
		path := change.Path.String()
		resp.DetailedDiff[path] = &pulumirpc.PropertyDiff{Kind: changeKind(change), InputDiff: change.New == nil}
		resp.Diffs = append(resp.Diffs, change.Path[0].(string))
		if change.Replaces {
			resp.Replaces = append(resp.Replaces, path)
		}
	}
	slices.Sort(resp.Replaces)
	slices.Sort(resp.Diffs)
	resp.Diffs = slices.Compact(resp.Diffs)
	return resp
}

func changeKind(change object.Change) pulumirpc.PropertyDiff_Kind {
	inPlace, replacing := pulumirpc.PropertyDiff_UPDATE, pulumirpc.PropertyDiff_UPDATE_REPLACE
	switch {
	case change.Old == nil:
		inPlace, replacing = pulumirpc.PropertyDiff_ADD, pulumirpc.PropertyDiff_ADD_REPLACE
	case change.New == nil:
		inPlace, replacing = pulumirpc.PropertyDiff_DELETE, pulumirpc.PropertyDiff_DELETE_REPLACE
	}
	if change.Replaces {
		return replacing
	}
	return inPlace
}
