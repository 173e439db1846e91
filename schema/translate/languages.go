package translate

import (
	"iter"
	"path"
	"strings"
)

// Languages sets up Pulumi's SDK generators.
type Languages struct {
	Go struct {
		ImportBasePath       string            `json:"importBasePath,omitempty"`
		ModuleToPackage      map[string]string `json:"moduleToPackage"`
		PackageImportAliases map[string]string `json:"packageImportAliases,omitempty"`
		InternalModuleName   string            `json:"internalModuleName,omitempty"`
		RespectSchemaVersion bool              `json:"respectSchemaVersion"`
	} `json:"go"`
	Node struct {
		ModuleToPackage      map[string]string `json:"moduleToPackage"`
		Compatibility        string            `json:"compatibility,omitempty"`
		RespectSchemaVersion bool              `json:"respectSchemaVersion"`
	} `json:"nodejs"`
	Python struct {
		ModuleNameOverrides map[string]string `json:"moduleNameOverrides"`
		Compatibility       string            `json:"compatibility,omitempty"`
		InputTypes          string            `json:"inputTypes"`
		PyProject           struct {
			Enabled bool `json:"enabled"`
		} `json:"pyproject"`
		RespectSchemaVersion bool `json:"respectSchemaVersion"`
	} `json:"python"`
}

// NewLanguages gives the SDKs of a package with these tokens their layout.
func NewLanguages(tokens iter.Seq[string]) *Languages {
	packages := sdkPackages(tokens)
	l := &Languages{}
	l.Go.ModuleToPackage, l.Node.ModuleToPackage, l.Python.ModuleNameOverrides = packages, packages, packages
	l.Go.RespectSchemaVersion, l.Node.RespectSchemaVersion, l.Python.RespectSchemaVersion = true, true, true
	l.Python.InputTypes, l.Python.PyProject.Enabled = "classes-and-dicts", true
	return l
}

var underscored = strings.NewReplacer(".", "_", "-", "_")

// sdkPackages names each module after the first label of its group:
// rbac.authorization.k8s.io/v1 becomes rbac/v1. Modules that would then share a
// name, or have one that Go hides, are named after the whole group.
func sdkPackages(tokens iter.Seq[string]) map[string]string {
	namesakes := map[string]map[string]bool{}
	for token := range tokens {
		module := strings.Split(token, ":")[1]
		if module == "index" {
			continue
		}
		group, version, _ := strings.Cut(module, "/")
		label, _, _ := strings.Cut(group, ".")
		short := path.Join(label, version)
		if namesakes[short] == nil {
			namesakes[short] = map[string]bool{}
		}
		namesakes[short][module] = true
	}
	packages := map[string]string{}
	for name, modules := range namesakes {
		for module := range modules {
			packages[module] = underscored.Replace(name)
			if len(modules) > 1 || strings.HasPrefix(name, "internal/") {
				packages[module] = underscored.Replace(module)
			}
		}
	}
	return packages
}
