package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/asset"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

const valuesFilesKey = "valueYamlFiles"

// chartValues lays a Chart's values over its values files, and lists the secret ones.
func (c *construction) chartValues(ctx context.Context) (values map[string]any, secrets []value.Path, err error) {
	if _, err := decodeArgs[struct {
		Files  []struct{} `json:"valueYamlFiles"`
		Values struct{}   `json:"values"`
	}](c.inputs.Values); err != nil {
		return nil, nil, err
	}
	files, _ := c.inputs.Values[valuesFilesKey].([]any)
	if values, secrets, err = readValuesFiles(ctx, files, c.secretsIn(valuesFilesKey)); err != nil {
		return nil, nil, err
	}
	expanded, err := asset.Expand(ctx, c.inputs.Values["values"])
	if err != nil {
		return nil, nil, fmt.Errorf("values: %w", err)
	}
	for _, path := range c.secretsIn("values") {
		secrets = append(secrets, leaves(value.At(expanded, path...), path)...)
	}
	slices.SortFunc(secrets, func(a, b value.Path) int { return strings.Compare(a.String(), b.String()) })
	given, _ := expanded.(map[string]any)
	return helm.MergeValues(values, given), secrets, nil
}

// readValuesFiles lays each asset over the last. All that a file with a mark sets is secret.
func readValuesFiles(ctx context.Context, files []any, marks []value.Path) (values map[string]any, secrets []value.Path, _ error) {
	values = map[string]any{}
	for i, given := range files {
		var file map[string]any
		name, data, err := asset.Read(ctx, given)
		if err == nil {
			file, err = manifest.DecodeValues(name, data)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s[%d]: %w", valuesFilesKey, i, err)
		}
		if len(within(marks, i)) > 0 {
			secrets = append(secrets, leaves(file, nil)...)
		}
		manifest.MergeValues(values, file)
	}
	return values, secrets, nil
}

// leaves lists what v, which lies at path, sets. Maps merge, so the other keys of a secret one are not secret.
func leaves(v any, path value.Path) []value.Path {
	fields, ok := v.(map[string]any)
	if !ok && v != nil {
		return []value.Path{slices.Clone(path)}
	}
	var paths []value.Path
	for key, field := range fields {
		paths = append(paths, leaves(field, append(path, key))...)
	}
	return paths
}
