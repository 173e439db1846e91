package crd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	extensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/schema"
	"github.com/readywatch/pulumi-kubernetes/schema/translate"
)

const definitionKind = "CustomResourceDefinition"

// kind is one served version of a CRD.
type kind struct {
	translate.Kind
	// url is the collection's.
	url    string
	schema extensions.JSONSchemaProps
}

// definitionName is the API server's name for the kind: com.example.v1.Widget.
func (k kind) definitionName() string {
	labels := strings.Split(k.Group, ".")
	slices.Reverse(labels)
	return strings.Join(append(labels, k.Version, k.Kind.Kind), ".")
}

// document describes the CRDs among objects. Of two with one name, the last wins.
func document(ctx context.Context, objects []*unstructured.Unstructured) (*translate.Document, error) {
	kinds := map[string]kind{}
	for _, obj := range objects {
		if obj.GetKind() != definitionKind {
			continue
		}
		served, err := servedKinds(obj)
		if err != nil {
			return nil, fmt.Errorf("%s %q: %w", definitionKind, obj.GetName(), err)
		}
		for _, k := range served {
			kinds[k.definitionName()] = k
		}
	}
	if len(kinds) == 0 {
		return nil, errors.New("the manifests hold no " + definitionKind + " with a served version; check the files given to --crd-manifests")
	}

	definitions, err := schema.Metadata()
	if err != nil {
		return nil, err
	}
	doc := &translate.Document{Swagger: "2.0", Definitions: definitions, Paths: map[string]translate.Path{}}
	f := flattener{definitions: definitions, taken: map[string]bool{}}
	for name := range kinds {
		f.take(name)
	}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		k := kinds[name]
		definitions[name] = f.root(ctx, k)
		doc.Paths[k.url] = translate.Path{
			Get:  translate.Operation{Action: "list", Kind: k.Kind},
			Post: translate.Operation{Action: "post", Kind: k.Kind},
		}
	}
	return doc, nil
}

func servedKinds(obj *unstructured.Unstructured) ([]kind, error) {
	if want := extensions.SchemeGroupVersion.String(); obj.GetAPIVersion() != want {
		return nil, fmt.Errorf("no supported cluster serves %s; use its %s form", obj.GetAPIVersion(), want)
	}
	var crd extensions.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &crd); err != nil {
		return nil, fmt.Errorf("it is malformed: %w", err)
	}
	spec := crd.Spec
	if len(validation.IsDNS1123Subdomain(spec.Group)) > 0 || !identifier.MatchString(spec.Names.Kind) || spec.Names.Plural == "" {
		return nil, errors.New("it needs a spec.group that is a domain, a spec.names.kind of letters and digits, and a spec.names.plural")
	}
	scope := "namespaces/{namespace}"
	if spec.Scope == extensions.ClusterScoped {
		scope = ""
	}
	var served []kind
	for _, v := range spec.Versions {
		if !v.Served {
			continue
		}
		if len(validation.IsDNS1035Label(v.Name)) > 0 {
			return nil, fmt.Errorf("%q cannot name a version; use one such as v1beta1", v.Name)
		}
		k := kind{
			Kind:   translate.Kind{Group: spec.Group, Version: v.Name, Kind: spec.Names.Kind},
			url:    path.Join("/apis", spec.Group, v.Name, scope, spec.Names.Plural),
			schema: extensions.JSONSchemaProps{XPreserveUnknownFields: new(true)},
		}
		if v.Schema != nil {
			k.schema = *cmp.Or(v.Schema.OpenAPIV3Schema, &k.schema)
		}
		served = append(served, k)
	}
	return served, nil
}

// root defines a kind. Unlike a nested object it cannot be free-form, so one that
// keeps unknown fields gets the usual two.
func (f flattener) root(ctx context.Context, k kind) *translate.Definition {
	own := k.schema
	own.Properties = maps.Clone(own.Properties)
	for _, name := range slices.Sorted(maps.Keys(own.Properties)) {
		switch {
		case name == "apiVersion" || name == "kind" || name == "metadata":
			delete(own.Properties, name)
		case !typeable(name) || name == "id" || name == "urn":
			report.Warnf(ctx, "%s lacks its top-level field %q, which SDKs cannot spell; to set it, use CustomResource", k.Kind.Kind, name)
			delete(own.Properties, name)
		}
	}
	def := f.object(k.definitionName(), &own)
	def.Kinds = []translate.Kind{k.Kind}
	def.Required = slices.DeleteFunc(def.Required, func(name string) bool { return name == "status" })
	def.Properties["apiVersion"] = &translate.Definition{Type: "string"}
	def.Properties["kind"] = &translate.Definition{Type: "string"}
	def.Properties["metadata"] = &translate.Definition{Ref: translate.DefinitionPrefix + translate.ObjectMeta}
	if keepsUnknown(&own) {
		for _, name := range []string{"spec", "status"} {
			def.Properties[name] = cmp.Or(def.Properties[name], &translate.Definition{FreeForm: true})
		}
	}
	return def
}
