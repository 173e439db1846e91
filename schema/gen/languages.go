package main

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const goImportPath = "github.com/readywatch/pulumi-kubernetes/sdk/go/kubernetes"

// languages sets up Pulumi's SDK generators to give the package layout and the
// signatures that existing programs use.
func languages(pkg *pschema.PackageSpec) map[string]pschema.RawMessage {
	const compatibility = "kubernetes20"
	packages := sdkPackages(pkg)
	importAliases := map[string]string{}
	for _, name := range packages {
		importAliases[path.Join(goImportPath, name)] = strings.ReplaceAll(name, "/", "")
	}
	return map[string]pschema.RawMessage{
		"go": rawJSON(map[string]any{
			"importBasePath":                 goImportPath,
			"moduleToPackage":                packages,
			"packageImportAliases":           importAliases,
			"internalModuleName":             "utilities",
			"generateExtraInputTypes":        true,
			"generateResourceContainerTypes": true,
			"respectSchemaVersion":           true,
		}),
		"nodejs": rawJSON(map[string]any{
			"moduleToPackage":      packages,
			"compatibility":        compatibility,
			"respectSchemaVersion": true,
		}),
		"python": rawJSON(map[string]any{
			"moduleNameOverrides":  packages,
			"compatibility":        compatibility,
			"inputTypes":           "classes-and-dicts",
			"pyproject":            map[string]bool{"enabled": true},
			"respectSchemaVersion": true,
		}),
	}
}

// sdkPackages names each module after the first label of its group:
// rbac.authorization.k8s.io/v1 becomes rbac/v1.
func sdkPackages(pkg *pschema.PackageSpec) map[string]string {
	tokens := slices.Collect(maps.Keys(pkg.Types))
	tokens = slices.AppendSeq(tokens, maps.Keys(pkg.Resources))
	tokens = slices.AppendSeq(tokens, maps.Keys(pkg.Functions))
	packages := map[string]string{}
	for _, t := range tokens {
		if module := strings.Split(t, ":")[1]; module != "index" {
			group, version, _ := strings.Cut(module, "/")
			label, _, _ := strings.Cut(group, ".")
			packages[module] = path.Join(label, version)
		}
	}
	return packages
}

func rawJSON(value any) pschema.RawMessage {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // callers pass maps of strings and booleans
	}
	return text
}
