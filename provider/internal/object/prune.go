package object

import (
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// inPlaceOf returns what live has where inputs have something.
func inPlaceOf(inputs, live *unstructured.Unstructured) *unstructured.Unstructured {
	pruned := value.PruneMap(live.Object, inputs.Object)
	keepBlanks(pruned, inputs.Object, goType(inputs.GroupVersionKind()))
	return &unstructured.Unstructured{Object: pruned}
}

// Departures lists where live differs from what wanted spells out, judged without the server.
func Departures(wanted, live *unstructured.Unstructured) []value.Change {
	wanted = wanted.DeepCopy()
	normalize(wanted)
	return value.Changes(value.PruneMap(live.Object, wanted.Object), wanted.Object)
}

// keepBlanks puts back the inputs that the server cannot tell from absent ones,
// such as `rules: []`. The null or the default that it has instead is no drift.
func keepBlanks(pruned, inputs any, t reflect.Type) {
	t = concrete(t)
	switch pruned := pruned.(type) {
	case map[string]any:
		given, _ := inputs.(map[string]any)
		for key, field := range given {
			switch declared, ok := shapeOf(t).fields[key]; {
			case !ok:
			case declared.Kind() != reflect.Pointer && isBlank(field):
				pruned[key] = field
			default:
				keepBlanks(pruned[key], field, declared.Type)
			}
		}
	case []any:
		for i := 0; i < len(pruned) && t.Kind() == reflect.Slice; i++ {
			keepBlanks(pruned[i], value.At(inputs, i), t.Elem())
		}
	}
}

func isBlank(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return v == "" || v == false || v == int64(0)
}
