package translate

// The types here are the part of Pulumi's schema format that this package writes.
// Pulumi's own come with its binder, which would slow every start of the plugin.

// Package is a Pulumi schema.
type Package struct {
	Name             string              `json:"name"`
	Version          string              `json:"version,omitempty"`
	Description      string              `json:"description,omitempty"`
	Config           Config              `json:"config"`
	Provider         Resource            `json:"provider"`
	Types            map[string]Object   `json:"types"`
	Resources        map[string]Resource `json:"resources"`
	Language         *Languages          `json:"language,omitempty"`
	Parameterization *Parameterization   `json:"parameterization,omitempty"`
}

// Config is a package's stack configuration.
type Config struct {
	Variables map[string]Property `json:"variables"`
}

// Parameterization says how to make a package's provider out of a plugin.
type Parameterization struct {
	BaseProvider Release `json:"baseProvider"`
	Parameter    []byte  `json:"parameter"`
}

// Release names one version of a package.
type Release struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Type is a primitive, a collection, a union or a reference.
type Type struct {
	Type                 string `json:"type,omitempty"`
	Ref                  string `json:"$ref,omitempty"`
	Items                *Type  `json:"items,omitempty"`
	AdditionalProperties *Type  `json:"additionalProperties,omitempty"`
	OneOf                []Type `json:"oneOf,omitempty"`
}

// Property is a field of an object or a resource.
type Property struct {
	Type
	Description string       `json:"description,omitempty"`
	Const       string       `json:"const,omitempty"`
	Secret      bool         `json:"secret,omitempty"`
	DefaultInfo *DefaultInfo `json:"defaultInfo,omitempty"`
}

// DefaultInfo lists the variables from which an SDK fills in a property.
type DefaultInfo struct {
	Environment []string `json:"environment"`
}

// Object is a named type: a struct, or an enumeration.
type Object struct {
	Type        string              `json:"type"`
	Description string              `json:"description,omitempty"`
	Properties  map[string]Property `json:"properties,omitempty"`
	Required    []string            `json:"required,omitempty"`
	Enum        []EnumValue         `json:"enum,omitempty"`
	Language    ObjectLanguages     `json:"language,omitzero"`
}

// ObjectLanguages holds what one language's SDK should know of an object.
type ObjectLanguages struct {
	Node struct {
		RequiredOutputs []string `json:"requiredOutputs"`
	} `json:"nodejs"`
}

// EnumValue is one choice of an enumeration.
type EnumValue struct {
	Value string `json:"value"`
}

// Resource is a resource type. Its Object describes the outputs.
type Resource struct {
	Object
	InputProperties map[string]Property `json:"inputProperties,omitempty"`
	RequiredInputs  []string            `json:"requiredInputs,omitempty"`
	ListInputs      *Object             `json:"listInputs,omitempty"`
	Aliases         []Alias             `json:"aliases,omitempty"`
}

// Alias is another type under which a stack may hold a resource.
type Alias struct {
	Type string `json:"type"`
}
