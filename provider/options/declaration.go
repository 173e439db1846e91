package options

import "reflect"

// Type is an option's type, spelled as in a Pulumi schema.
type Type string

// The types that options have.
const (
	String  Type = "string"
	Boolean Type = "boolean"
	Integer Type = "integer"
	Number  Type = "number"
	Object  Type = "object"
)

var typeOfKind = map[reflect.Kind]Type{
	reflect.String:  String,
	reflect.Bool:    Boolean,
	reflect.Int:     Integer,
	reflect.Float64: Number,
	reflect.Struct:  Object,
}

// Declaration describes one option.
type Declaration struct {
	Name        string
	Description string
	// Env names the variable that applies when the option is not configured.
	Env string
	// Default is empty for the type's zero value.
	Default string
	Type    Type
	Secret  bool
	// TypeName and Fields describe an Object.
	TypeName string
	Fields   []Declaration
}

// Declarations lists the options in the order of [Options].
func Declarations() []Declaration { return declare(reflect.TypeFor[Options]()) }

func declare(t reflect.Type) []Declaration {
	var all []Declaration
	for field := range t.Fields() {
		d := Declaration{
			Name:        field.Tag.Get("name"),
			Description: field.Tag.Get("doc"),
			Env:         field.Tag.Get("env"),
			Default:     field.Tag.Get("default"),
			Type:        typeOfKind[field.Type.Kind()],
			Secret:      field.Tag.Get("secret") == "true",
		}
		if d.Type == Object {
			d.TypeName, d.Fields = field.Type.Name(), declare(field.Type)
		}
		all = append(all, d)
	}
	return all
}
