package crd

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	extensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/readywatch/pulumi-kubernetes/schema/translate"
)

var identifier = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]*$`)

// companions end the names of the types that SDKs derive from each of ours, and from its twin.
var companions = []string{"", "Args", "Input", "Output", "Ptr", "Array", "Map"}

// flattener gives each nested object a definition of its own, named after its
// path: spec.listeners of a Gateway holds GatewaySpecListeners.
type flattener struct {
	definitions map[string]*translate.Definition
	// taken holds names in lower case, since some become files.
	taken map[string]bool
}

// typeable reports whether every SDK can have a property of this name.
func typeable(name string) bool { return identifier.MatchString(name) && name != "pulumi" }

func keepsUnknown(s *extensions.JSONSchemaProps) bool {
	return s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields
}

// isStruct is false of an object that a struct could not hold all of.
func isStruct(s *extensions.JSONSchemaProps) bool {
	spellings := map[string]bool{}
	for name := range s.Properties {
		if !typeable(name) {
			return false
		}
		spellings[strings.ToLower(strings.ReplaceAll(name, "_", ""))] = true
	}
	return len(s.Properties) > 0 && len(spellings) == len(s.Properties) &&
		!keepsUnknown(s) && !s.XEmbeddedResource && s.AdditionalProperties == nil
}

// typeOf describes a value. Any struct in it is defined under name, or a name like it.
func (f flattener) typeOf(name string, s *extensions.JSONSchemaProps) *translate.Definition {
	def := &translate.Definition{Description: s.Description}
	switch {
	case s.XIntOrString:
		def.IntOrString = true
	case slices.Contains([]string{"string", "integer", "number", "boolean"}, s.Type):
		def.Type = s.Type
	case s.Items != nil && s.Items.Schema != nil:
		def.Type, def.Items = "array", f.typeOf(name, s.Items.Schema)
	case isStruct(s):
		name = f.unique(name)
		f.definitions[name] = f.object(name, s)
		def.Ref = translate.DefinitionPrefix + name
	case len(s.Properties) == 0 && s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		def.Type, def.AdditionalProperties = "object", f.typeOf(name, s.AdditionalProperties.Schema)
	default:
		def.FreeForm = true
	}
	return def
}

func (f flattener) object(name string, s *extensions.JSONSchemaProps) *translate.Definition {
	def := &translate.Definition{Type: "object", Description: s.Description, Properties: map[string]*translate.Definition{}}
	for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
		property := s.Properties[key]
		def.Properties[key] = f.typeOf(name+strings.ToUpper(key[:1])+key[1:], &property)
		// The server fills in a default before it checks what is required.
		if property.Default == nil && slices.Contains(s.Required, key) {
			def.Required = append(def.Required, key)
		}
	}
	return def
}

// unique numbers a name that is in use: spec.fooBar and spec.foo.bar want the
// same one, and spec.patch wants that of the twin of spec.
func (f flattener) unique(wanted string) string {
	name := wanted
	for n := 2; slices.ContainsFunc(family(name), func(member string) bool { return f.taken[member] }); n++ {
		name = wanted + strconv.Itoa(n)
	}
	f.take(name)
	return name
}

func (f flattener) take(name string) {
	for _, member := range family(name) {
		f.taken[member] = true
	}
}

func family(name string) (members []string) {
	for _, suffix := range companions {
		members = append(members, strings.ToLower(name+suffix), strings.ToLower(name+translate.PatchSuffix+suffix))
	}
	return members
}
