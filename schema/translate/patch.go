package translate

import "strings"

// PatchSuffix ends the name of a type's twin, in which every property is optional.
const PatchSuffix = "Patch"

// twins tells, by token, which types get a twin.
type twins map[string]bool

func (t twins) addTo(pkg *Package) {
	for name := range t {
		if _, taken := pkg.Types[name+PatchSuffix]; taken {
			t[name] = false
		}
	}
	for name, twinned := range t {
		if !twinned {
			continue
		}
		pkg.Types[name+PatchSuffix] = t.object(pkg.Types[name])
		if resource, ok := pkg.Resources[name]; ok {
			pkg.Resources[name+PatchSuffix] = t.resource(name[strings.LastIndex(name, ":")+1:], resource)
		}
	}
}

func (t twins) object(spec Object) Object {
	spec.Properties, spec.Required = t.properties(spec.Properties), nil
	return spec
}

func (t twins) resource(kind string, spec Resource) Resource {
	patch := Resource{Object: t.object(spec.Object), InputProperties: t.properties(spec.InputProperties)}
	patch.Description = "Manages some fields of an existing " + kind + ", which metadata.name identifies. " +
		"Deleting the patch gives up those fields and leaves the object.\n\n" + spec.Description
	for _, alias := range spec.Aliases {
		patch.Aliases = append(patch.Aliases, Alias{alias.Type + PatchSuffix})
	}
	return patch
}

func (t twins) properties(properties map[string]Property) map[string]Property {
	patched := map[string]Property{}
	for name, property := range properties {
		property.Type = t.ref(property.Type)
		patched[name] = property
	}
	return patched
}

// ref points a reference at the twin. Maps and unions keep the ordinary type,
// as in the SDKs that existing programs are compiled against.
func (t twins) ref(spec Type) Type {
	if spec.Items != nil {
		return arrayOf(t.ref(*spec.Items))
	}
	if t[strings.TrimPrefix(spec.Ref, typeRefPrefix)] {
		spec.Ref += PatchSuffix
	}
	return spec
}
