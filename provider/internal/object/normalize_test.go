package object

import (
	"maps"
	"math/rand"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(text), &obj.Object))
	return obj
}

func TestNormalize(t *testing.T) {
	const pod, secret = "{apiVersion: v1, kind: Pod, ", "{apiVersion: v1, kind: Secret, "
	for given, want := range map[string]string{
		pod + "spec: {overhead: {cpu: 0.5, memory: 1024Mi}}}":                        pod + "spec: {overhead: {cpu: 500m, memory: 1Gi}}}",
		pod + "spec: {hostPID: false, enableServiceLinks: false, volumes: []}}":      pod + "spec: {enableServiceLinks: false}}",
		pod + "spec: {newerThanUs: {off: false}, hostPID: maybe}}":                   pod + "spec: {newerThanUs: {off: false}, hostPID: maybe}}",
		pod + "metadata: {uid: u, name: a, labels: {empty: null}}}":                  pod + "metadata: {name: a, labels: {empty: ''}}}",
		pod + "spec: {hostPID: false, overhead: {cpu: " + value.Unknown + "}}}":      pod + "spec: {overhead: {cpu: " + value.Unknown + "}}}",
		secret + "data: {a: YQ==, b: YQ==}, stringData: {b: b}}":                     secret + "data: {a: YQ==, b: Yg==}}",
		secret + `data: {a: "Y\nQ==", bad: "!"}}`:                                    secret + `data: {a: YQ==, bad: "!"}}`,
		secret + "stringData: {a: " + value.Unknown + ", b: 1}}":                     secret + "data: {a: " + value.Unknown + "}, stringData: {b: 1}}",
		"{apiVersion: a.b/v1, kind: Secret, metadata: {labels: {}}, stringData: {}}": "{apiVersion: a.b/v1, kind: Secret, metadata: {}, stringData: {}}",
	} {
		obj := parse(t, given)
		normalize(obj)
		assert.Equal(t, parse(t, want), obj, given)
	}
}

// Stored inputs went through the Go types, so any other spelling would be a change to an untouched stack.
func TestNormalizeAgreesWithTheGoTypes(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for _, gvk := range []schema.GroupVersionKind{
		{Group: "apps", Version: "v1", Kind: "StatefulSet"}, {Group: "batch", Version: "v1", Kind: "CronJob"},
		{Version: "v1", Kind: "Service"}, {Version: "v1", Kind: "ConfigMap"}, {Version: "v1", Kind: "PersistentVolume"},
		{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"},
		{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "MutatingWebhookConfiguration"},
	} {
		for range 200 {
			given := &unstructured.Unstructured{Object: arbitraryFields(random, goType(gvk))}
			given.SetGroupVersionKind(gvk)
			dropServerMetadata(given)
			typed := reflect.New(goType(gvk)).Interface()
			require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(given.Object, typed))
			encoded, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
			require.NoError(t, err)
			want := value.PruneMap(encoded, given.Object)

			normalize(given)
			require.Empty(t, value.Changes(want, given.Object), gvk)
		}
	}
}

func arbitraryFields(random *rand.Rand, t reflect.Type) map[string]any {
	fields := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(shapeOf(t).fields)) {
		if random.Intn(3) > 0 && key != "managedFields" {
			fields[key] = arbitrary(random, shapeOf(t).fields[key].Type)
		}
	}
	return fields
}

// arbitrary favours the values that an encoder treats specially.
func arbitrary(random *rand.Rand, t reflect.Type) any {
	pick := func(choices ...any) any { return choices[random.Intn(len(choices))] }
	switch t = concrete(t); {
	case random.Intn(10) == 0:
		return nil
	case t == reflect.TypeFor[resource.Quantity]():
		return pick("0", "0.5", "1024Mi", int64(2), 1.5)
	case t == reflect.TypeFor[intstr.IntOrString]():
		return pick("", "http", int64(0), int64(80))
	case t == reflect.TypeFor[metav1.Time]():
		return "2027-01-01T01:00:00+01:00"
	case t == reflect.TypeFor[[]byte]():
		return pick("", "YQ==")
	}
	switch t.Kind() {
	case reflect.Struct:
		return arbitraryFields(random, t)
	case reflect.Map:
		return pick(map[string]any{}, map[string]any{"key": arbitrary(random, t.Elem())})
	case reflect.Slice:
		return pick([]any{}, []any{arbitrary(random, t.Elem())})
	case reflect.String:
		return pick("", "text")
	case reflect.Bool:
		return pick(false, true)
	}
	return pick(int64(0), int64(1))
}
