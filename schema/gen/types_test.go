package main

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

func TestTypeMapping(t *testing.T) {
	t.Parallel()
	const (
		machinery   = "io.k8s.apimachinery.pkg."
		extensions  = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions"
		anyJSON     = `{"$ref": "pulumi.json#/Any"}`
		text        = `{"type": "string"}`
		schemaProps = `{"$ref": "#/types/kubernetes:apiextensions.k8s.io/v1:JSONSchemaProps"}`
	)
	a := newAPI()
	a.add(parse[document](t, `{"definitions": {
		"io.k8s.api.core.v1.Pod": {"x-kubernetes-group-version-kind": [{"group": ""}]},
		"io.k8s.api.rbac.v1.Role": {"x-kubernetes-group-version-kind": [{"group": "rbac.authorization.k8s.io"}]},
		"`+machinery+`apis.meta.v1.DeleteOptions": {"x-kubernetes-group-version-kind": [{"group": "apps"}]},
		"`+extensions+`.v1.CustomResourceDefinition": {"x-kubernetes-group-version-kind": [{"group": "apiextensions.k8s.io"}]}
	}}`))
	ref := func(name string) string { return `{"$ref": "#/definitions/` + name + `"}` }
	list := func(item string) string { return `{"type": "array", "items": ` + item + `}` }
	dictionary := func(value string) string { return `{"type": "object", "additionalProperties": ` + value + `}` }
	either := func(first, second string) string { return `{"oneOf": [` + first + `,` + second + `]}` }

	for openAPI, want := range map[string]string{
		`{"type": "string", "format": "byte"}`:               text,
		`{"type": "integer", "format": "int64"}`:             `{"type": "integer"}`,
		`{"type": "number", "format": "double"}`:             `{"type": "number"}`,
		dictionary(list(text)):                               dictionary(list(text)),
		dictionary(ref(machinery + "api.resource.Quantity")): dictionary(text),
		list(ref("io.k8s.api.core.v1.Container")):            list(`{"$ref": "#/types/kubernetes:core/v1:Container"}`),
		ref("io.k8s.api.rbac.v1.Subject"):                    `{"$ref": "#/types/kubernetes:rbac.authorization.k8s.io/v1:Subject"}`,
		ref(machinery + "apis.meta.v1.ObjectMeta"):           `{"$ref": "#/types/kubernetes:meta/v1:ObjectMeta"}`,
		ref(machinery + "apis.meta.v1.Time"):                 text,
		ref(machinery + "apis.meta.v1.FieldsV1"):             anyJSON,
		ref(machinery + "runtime.RawExtension"):              anyJSON,
		ref(machinery + "util.intstr.IntOrString"):           either(`{"type": "integer"}`, text),
		ref(extensions + ".v1.JSON"):                         anyJSON,
		ref(extensions + ".v1.JSONSchemaPropsOrBool"):        either(schemaProps, `{"type": "boolean"}`),
		ref(extensions + ".v1.JSONSchemaPropsOrArray"):       either(schemaProps, list(anyJSON)),
		ref(extensions + ".v1.JSONSchemaPropsOrStringArray"): either(schemaProps, list(text)),
	} {
		assert.JSONEq(t, want, string(rawJSON(a.typeOf(parse[definition](t, openAPI)))), openAPI)
	}
}

func TestPatchReferences(t *testing.T) {
	t.Parallel()
	ordinary, patch := refTo("kubernetes:core/v1:Container"), refTo("kubernetes:core/v1:ContainerPatch")
	assert.Equal(t, patch, patchRef(ordinary))
	assert.Equal(t, arrayOf(patch), patchRef(arrayOf(ordinary)))
	assert.Equal(t, jsonType, patchRef(jsonType))
	assert.Equal(t, oneOf(ordinary, stringType), patchRef(oneOf(ordinary, stringType)))
}
