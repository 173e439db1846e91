package helm

import (
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
)

// MergeValues lays over on top of base, as Helm lays a later values file on an
// earlier one; nulls are kept. The result is a copy, with its numbers as charts
// expect them: float64, but for an integer that this would change.
func MergeValues(base, over map[string]any) map[string]any {
	merged := copyValues(base)
	manifest.MergeValues(merged, copyValues(over))
	return merged
}

func copyValues(values map[string]any) map[string]any {
	copied := make(map[string]any, len(values))
	for key, field := range values {
		copied[key] = copyValue(field)
	}
	return copied
}

func copyValue(v any) any {
	switch v := v.(type) {
	case map[string]any:
		return copyValues(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = copyValue(item)
		}
		return items
	case int64:
		if inexact := float64(v); inexact < 1<<63 && int64(inexact) == v {
			return inexact
		}
	}
	return v
}

// resolve drops from a chart the dependencies that values turn off, and completes values.
func resolve(c *chart.Chart, values map[string]any) error {
	if err := chartutil.ProcessDependencies(c, values); err != nil {
		return err
	}
	applyDefaults(c, values)
	return nil
}

// applyDefaults completes values with those of a chart and its dependencies.
//
// Helm 4's own version drops the nulls of a values.yaml. That changes what hasKey
// and toYaml give, and revives the defaults that a parent chart has switched off.
func applyDefaults(c *chart.Chart, values map[string]any) {
	for key, fallback := range copyValues(c.Values) {
		given, isGiven := values[key]
		switch {
		case !isGiven:
			values[key] = fallback
		case given == nil:
			delete(values, key)
		default:
			// A dependency has yet to see the nulls that are meant for it.
			fillIn(given, fallback, slices.ContainsFunc(c.Dependencies(), named(key)))
		}
	}
	for _, dependency := range c.Dependencies() {
		if own, ok := table(values, dependency.Name()); ok {
			shareGlobals(values, own)
			applyDefaults(dependency, own)
		}
	}
}

// fillIn adds to one map what only the other has. A null removes a default.
func fillIn(upper, lower any, keepNulls bool) {
	values, ok := upper.(map[string]any)
	if !ok {
		return
	}
	defaults, _ := lower.(map[string]any)
	for key, fallback := range defaults {
		given, isGiven := values[key]
		switch {
		case !isGiven:
			values[key] = fallback
		case given == nil && fallback != nil && !keepNulls:
			delete(values, key)
		default:
			fillIn(given, fallback, keepNulls)
		}
	}
}

// shareGlobals lays a chart's globals over those of its dependency, unless only
// one of the two is a map.
func shareGlobals(parent, dependency map[string]any) {
	shared, ok := parent[common.GlobalKey].(map[string]any)
	if _, present := parent[common.GlobalKey]; present && !ok {
		return
	}
	own, ok := table(dependency, common.GlobalKey)
	if !ok {
		return
	}
	for key, global := range shared {
		fields, isMap := global.(map[string]any)
		old, present := own[key]
		if _, wasMap := old.(map[string]any); present && wasMap != isMap {
			continue
		}
		if isMap {
			global = maps.Clone(fields)
			fillIn(global, old, true)
		}
		own[key] = global
	}
}

// table returns the map under a key, and makes one if the key is absent.
func table(values map[string]any, key string) (map[string]any, bool) {
	if _, present := values[key]; !present {
		values[key] = map[string]any{}
	}
	fields, ok := values[key].(map[string]any)
	return fields, ok
}

func named(name string) func(*chart.Chart) bool {
	return func(c *chart.Chart) bool { return c.Name() == name }
}
