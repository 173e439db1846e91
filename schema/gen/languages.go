package main

import (
	"maps"
	"path"
	"slices"
	"strings"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/readywatch/pulumi-kubernetes/schema/translate"
)

const goImportPath = "github.com/readywatch/pulumi-kubernetes/sdk/go/kubernetes"

// languages sets up Pulumi's SDK generators to give the package layout and the
// signatures that existing programs use.
func languages(pkg *pschema.PackageSpec) *translate.Languages {
	tokens := slices.Collect(maps.Keys(pkg.Types))
	tokens = slices.AppendSeq(tokens, maps.Keys(pkg.Resources))
	tokens = slices.AppendSeq(tokens, maps.Keys(pkg.Functions))
	l := translate.NewLanguages(slices.Values(tokens))

	l.Go.ImportBasePath, l.Go.InternalModuleName = goImportPath, "utilities"
	l.Go.PackageImportAliases = map[string]string{}
	for _, name := range l.Go.ModuleToPackage {
		l.Go.PackageImportAliases[path.Join(goImportPath, name)] = strings.ReplaceAll(name, "/", "")
	}
	const compatibility = "kubernetes20"
	l.Node.Compatibility, l.Python.Compatibility = compatibility, compatibility
	return l
}
