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

// chartValues lays a Chart's values over its values files, and lists the secret ones.
func (c *construction) chartValues(ctx context.Context) (values map[string]any, secrets []value.Path, err error) {
	args, err := decodeArgs[struct {
		Files  []struct{} `json:"valueYamlFiles"`
		Values struct{}   `json:"values"`
	}](c.inputs.Values)
	if err != nil {
		return nil, nil, err
	}
	for i := range args.Files {
		file, err := readValuesFile(ctx, value.At(c.inputs.Values, "valueYamlFiles", i))
		if err != nil {
			return nil, nil, fmt.Errorf("valueYamlFiles[%d]: %w", i, err)
		}
		if len(within(c.secretsIn("valueYamlFiles"), i)) > 0 {
			secrets = append(secrets, leaves(file, nil)...)
		}
		values = helm.MergeValues(values, file)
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

func readValuesFile(ctx context.Context, file any) (map[string]any, error) {
	name, data, err := asset.Read(ctx, file)
	if err != nil {
		return nil, err
	}
	return manifest.DecodeValues(name, data)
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
