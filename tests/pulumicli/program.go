package pulumicli

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
)

// ProjectName is the name of every [Program].
const ProjectName = "test"

// Map is a YAML mapping. Its strings may hold "${...}".
type Map = map[string]any

// Program is a Pulumi YAML program.
type Program struct {
	Variables Map
	// Resources are declared in this order.
	Resources []Resource
	Outputs   Map
}

// Resource is one entry of a program.
type Resource struct {
	Name       string `json:"-"`
	Type       string `json:"type"`
	Properties Map    `json:"properties,omitempty"`
	Options    Map    `json:"options,omitempty"`
}

// Object declares a Kubernetes object, as a resource named "<kind>-<name>" in lower case.
func Object(object *unstructured.Unstructured) Resource {
	if object.GetKind() == "CustomResourceDefinition" {
		object = object.DeepCopy()
		respellExtensions(object.Object)
	}
	return Resource{
		Name:       strings.ToLower(object.GetKind()) + "-" + object.GetName(),
		Type:       string(plugin.Token(object.GetAPIVersion(), object.GetKind())),
		Properties: object.Object,
	}
}

// respellExtensions writes x-kubernetes-* keys with underscores, as the schema and the SDKs do.
func respellExtensions(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			respellExtensions(item)
		}
	case Map:
		for key, item := range maps.Clone(value) {
			respellExtensions(item)
			if strings.HasPrefix(key, "x-kubernetes-") {
				delete(value, key)
				value[strings.ReplaceAll(key, "-", "_")] = item
			}
		}
	}
}

// Provider declares an explicit provider.
func Provider(name string, properties Map) Resource {
	return Resource{Name: name, Type: "pulumi:providers:kubernetes", Properties: properties}
}

// Secret marks a value in a program as secret.
func Secret(value any) Map { return Map{"fn::secret": value} }

// Named returns the resource under another name.
func (r Resource) Named(name string) Resource {
	r.Name = name
	return r
}

// With returns the resource with one more resource option.
func (r Resource) With(option string, value any) Resource {
	options := Map{}
	maps.Copy(options, r.Options)
	options[option] = value
	r.Options = options
	return r
}

// Using returns the resource with an explicit provider.
func (r Resource) Using(provider Resource) Resource { return r.With("provider", provider.Ref()) }

// After returns the resource with a dependsOn option.
func (r Resource) After(others ...Resource) Resource {
	refs := make([]string, len(others))
	for i, other := range others {
		refs[i] = other.Ref()
	}
	return r.With("dependsOn", refs)
}

// Ref returns the expression for the resource, or for the property at a path.
func (r Resource) Ref(path ...string) string {
	return "${" + strings.Join(append([]string{r.Name}, path...), ".") + "}"
}

// render writes each value as JSON, which is YAML too; only the resources need an order.
func (p Program) render() (string, error) {
	var text strings.Builder
	var failure error
	line := func(key string, value any) {
		encoded, err := json.Marshal(value)
		if err != nil {
			failure = fmt.Errorf("%s: %w", key, err)
		}
		fmt.Fprintf(&text, "%s: %s\n", key, encoded)
	}
	line("name", ProjectName)
	line("runtime", "yaml")
	if len(p.Variables) > 0 {
		line("variables", p.Variables)
	}
	if len(p.Outputs) > 0 {
		line("outputs", p.Outputs)
	}
	if len(p.Resources) > 0 {
		text.WriteString("resources:\n")
	}
	for _, r := range p.Resources {
		line(fmt.Sprintf("  %q", r.Name), r)
	}
	return text.String(), failure
}
