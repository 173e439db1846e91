package translate

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	var value T
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	return &value
}

func encode(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func TestTypeMapping(t *testing.T) {
	t.Parallel()
	const (
		crds        = extensions + "pkg.apis.apiextensions"
		anyJSON     = `{"$ref": "pulumi.json#/Any"}`
		text        = `{"type": "string"}`
		schemaProps = `{"$ref": "#/types/kubernetes:apiextensions.k8s.io/v1:JSONSchemaProps"}`
	)
	a := Builtin("kubernetes", parse[Document](t, `{"definitions": {
		"io.k8s.api.core.v1.Pod": {"x-kubernetes-group-version-kind": [{"group": ""}]},
		"io.k8s.api.rbac.v1.Role": {"x-kubernetes-group-version-kind": [{"group": "rbac.authorization.k8s.io"}]},
		"`+machinery+`apis.meta.v1.DeleteOptions": {"x-kubernetes-group-version-kind": [{"group": "apps"}]},
		"`+crds+`.v1.CustomResourceDefinition": {"x-kubernetes-group-version-kind": [{"group": "apiextensions.k8s.io"}]}
	}}`))
	ref := func(name string) string { return `{"$ref": "#/definitions/` + name + `"}` }
	list := func(item string) string { return `{"type": "array", "items": ` + item + `}` }
	dictionary := func(value string) string { return `{"type": "object", "additionalProperties": ` + value + `}` }
	either := func(first, second string) string { return `{"oneOf": [` + first + `,` + second + `]}` }

	for openAPI, want := range map[string]string{
		`{"type": "string", "format": "byte"}`:               text,
		`{"type": "integer", "format": "int64"}`:             `{"type": "integer"}`,
		`{"type": "number", "format": "double"}`:             `{"type": "number"}`,
		`{"type": "object"}`:                                 dictionary(anyJSON),
		`{"type": "array"}`:                                  list(anyJSON),
		`{"x-kubernetes-preserve-unknown-fields": true}`:     anyJSON,
		`{"x-kubernetes-int-or-string": true}`:               either(`{"type": "integer"}`, text),
		dictionary(list(text)):                               dictionary(list(text)),
		dictionary(ref(machinery + "api.resource.Quantity")): dictionary(text),
		list(ref("io.k8s.api.core.v1.Container")):            list(`{"$ref": "#/types/kubernetes:core/v1:Container"}`),
		ref("io.k8s.api.rbac.v1.Subject"):                    `{"$ref": "#/types/kubernetes:rbac.authorization.k8s.io/v1:Subject"}`,
		ref(machinery + "apis.meta.v1.ObjectMeta"):           `{"$ref": "#/types/kubernetes:meta/v1:ObjectMeta"}`,
		ref(machinery + "apis.meta.v1.Time"):                 text,
		ref(machinery + "apis.meta.v1.FieldsV1"):             anyJSON,
		ref(machinery + "runtime.RawExtension"):              anyJSON,
		ref(machinery + "util.intstr.IntOrString"):           either(`{"type": "integer"}`, text),
		ref(crds + ".v1.JSON"):                               anyJSON,
		ref(crds + ".v1.JSONSchemaPropsOrBool"):              either(schemaProps, `{"type": "boolean"}`),
		ref(crds + ".v1.JSONSchemaPropsOrArray"):             either(schemaProps, list(anyJSON)),
		ref(crds + ".v1.JSONSchemaPropsOrStringArray"):       either(schemaProps, list(text)),
	} {
		assert.JSONEq(t, want, encode(t, a.typeOf(parse[Definition](t, openAPI))), openAPI)
	}
}

func TestPatchReferences(t *testing.T) {
	t.Parallel()
	ordinary, patch := refTo("kubernetes:core/v1:Container"), refTo("kubernetes:core/v1:ContainerPatch")
	twins, lone := twins{"kubernetes:core/v1:Container": true}, refTo("kubernetes:core/v1:PodList")
	assert.Equal(t, lone, twins.ref(lone))
	assert.Equal(t, patch, twins.ref(ordinary))
	assert.Equal(t, arrayOf(patch), twins.ref(arrayOf(ordinary)))
	assert.Equal(t, anyType, twins.ref(anyType))
	assert.Equal(t, oneOf(ordinary, stringType), twins.ref(oneOf(ordinary, stringType)))
}
