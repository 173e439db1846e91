package helm

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"unicode"

	ci "helm.sh/helm/v4/pkg/chart"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// A shorter secret turns up by chance in other text, so only a whole field matches it.
const shortestEmbedded = 4

// TraceSecrets finds the fields of a render that the values at the secret paths
// have reached: those that spell a secret, plainly or in base64, and those that
// change when the chart is rendered again with the secrets altered. If that render
// fails or gives other objects, every field but identity counts. Files in crds/ are
// not templates, and have none unless a post-renderer has had them.
//
// rendered must be what Render gave for the chart and options, and still unchanged.
// The paths may lead through lists, and never to a name, a namespace or a kind.
func (c *Client) TraceSecrets(ctx context.Context, ch *Chart, o RenderOptions, rendered *Rendered, secret []value.Path) map[*unstructured.Unstructured][]value.Path {
	var t tracer
	again := *rendered.job
	again.chart, again.Values = ch, t.alterAt(copyValues(o.Values), secret).(map[string]any)
	if !t.altered {
		return nil
	}
	// Altered values need not match the schema, and the render's warnings have been given.
	other, err := again.run(report.To(ctx, nil), func(ci.Charter, map[string]any) error { return nil })
	before := rendered.templated()
	var after []*unstructured.Unstructured
	if err == nil {
		after = other.templated()
	}
	alike := slices.EqualFunc(before, after, func(a, b *unstructured.Unstructured) bool { return identify(a) == identify(b) })
	marks := map[*unstructured.Unstructured][]value.Path{}
	for i, obj := range before {
		paths := []value.Path{{}}
		if alike {
			paths = t.reached(nil, obj.Object, after[i].Object)
		}
		if paths = exceptIdentity(obj, paths); len(paths) > 0 {
			marks[obj] = paths
		}
		if t.spells(obj.GetName()) || t.spells(obj.GetNamespace()) {
			report.Warnf(ctx, "chart %q puts a secret value in the name or namespace of a %s, which cannot be kept secret", ch.Name(), obj.GetKind())
		}
	}
	return marks
}

// templated lists the objects that values can reach.
func (r *Rendered) templated() []*unstructured.Unstructured {
	all := r.All(func(Hook) bool { return true })
	if r.job.PostRenderer != nil {
		return all
	}
	return all[len(r.CRDs):]
}

func identify(obj *unstructured.Unstructured) identity {
	return identity{obj.GetKind(), obj.GetNamespace(), obj.GetName()}
}

// tracer alters secrets, and remembers how they were spelled.
type tracer struct {
	altered bool
	forms   []string
}

// alterAt alters what lies at some paths within v, each value once.
func (t *tracer) alterAt(v any, paths []value.Path) any {
	if len(paths) == 0 {
		return v
	}
	whole := slices.ContainsFunc(paths, func(path value.Path) bool { return len(path) == 0 })
	below := func(step any) (rest []value.Path) {
		if whole {
			return []value.Path{{}}
		}
		for _, path := range paths {
			if path[0] == step {
				rest = append(rest, path[1:])
			}
		}
		return rest
	}
	switch v := v.(type) {
	case map[string]any:
		for key, field := range v {
			v[key] = t.alterAt(field, below(key))
		}
		return v
	case []any:
		for i, item := range v {
			v[i] = t.alterAt(item, below(i))
		}
		return v
	}
	if !whole || v == nil || v == "" {
		return v
	}
	t.altered = true
	return t.alter(v)
}

func (t *tracer) alter(secret any) any {
	switch secret := secret.(type) {
	case bool:
		return !secret
	case int64:
		return secret / 2
	case float64:
		if secret+1 == secret {
			return secret / 2
		}
		return secret + 1
	case string:
		t.forms = append(t.forms, cmp.Or(strings.TrimSpace(secret), secret), base64.StdEncoding.EncodeToString([]byte(secret)))
		// Punctuation stays, so that a URL or a PEM block keeps its layout. The length changes.
		return strings.Map(nextCharacter, secret) + "x"
	}
	return secret
}

func nextCharacter(r rune) rune {
	switch {
	case r == 'z':
		return 'a'
	case r == 'Z':
		return 'A'
	case r == '9':
		return '0'
	case r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)):
		return r + 1
	case r > unicode.MaxASCII:
		return 'x'
	}
	return r
}

func (t *tracer) spells(text string) bool {
	return slices.ContainsFunc(t.forms, func(form string) bool {
		return text == form || len(form) >= shortestEmbedded && strings.Contains(text, form)
	})
}

// reached compares a part of the two renders. A key cannot be marked, so a map
// whose keys depend on a secret is marked whole.
func (t *tracer) reached(path value.Path, before, after any) (paths []value.Path) {
	switch before := before.(type) {
	case map[string]any:
		after, _ := after.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(before)) {
			if _, kept := after[key]; !kept || t.spells(key) && len(path) > 1 {
				return []value.Path{slices.Clone(path)}
			}
			paths = append(paths, t.reached(append(path, key), before[key], after[key])...)
		}
	case []any:
		for i, item := range before {
			paths = append(paths, t.reached(append(path, i), item, value.At(after, i))...)
		}
	default:
		if text, _ := before.(string); before != after || t.spells(text) {
			paths = []value.Path{slices.Clone(path)}
		}
	}
	return paths
}

// exceptIdentity replaces the paths that hold an object's identity by their other fields.
func exceptIdentity(obj *unstructured.Unstructured, paths []value.Path) (rest []value.Path) {
	for _, path := range paths {
		switch path.String() {
		case "apiVersion", "kind", "metadata.name", "metadata.namespace":
		case "", "metadata":
			fields, _ := value.At(obj.Object, path...).(map[string]any)
			for _, key := range slices.Sorted(maps.Keys(fields)) {
				rest = append(rest, exceptIdentity(obj, []value.Path{append(slices.Clone(path), key)})...)
			}
		default:
			rest = append(rest, path)
		}
	}
	return rest
}
