// Package crd makes a Pulumi package of typed resources from CustomResourceDefinitions.
//
// The definitions become one OpenAPI v2 document, the package's parameter, which
// the engine stores in SDKs and in state. The schema follows from that alone.
package crd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/provider/options"
	"github.com/readywatch/pulumi-kubernetes/schema/translate"
)

const usage = "write pulumi package add kubernetes -- --version 1.0.0 --crd-manifests FILE [--crd-manifests FILE ...] [--name NAME]"

var packageName = regexp.MustCompile(`^[a-zA-Z][-a-zA-Z0-9_]*$`)

// Package is what the engine stores of a package.
type Package struct {
	translate.Release
	Parameter []byte
}

// FromArguments reads the manifests that the arguments of `pulumi package add` name.
func FromArguments(ctx context.Context, args []string) (Package, error) {
	release, sources, err := parseArguments(args)
	if err != nil {
		return Package{}, fmt.Errorf("%w; %s", err, usage)
	}
	objects, err := manifest.ReadFiles(ctx, sources)
	if err != nil {
		return Package{}, err
	}
	doc, err := document(ctx, objects)
	if err != nil {
		return Package{}, err
	}
	parameter, err := json.Marshal(doc)
	return Package{release, parameter}, err
}

func parseArguments(args []string) (release translate.Release, sources []string, err error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVarP(&release.Name, "name", "n", "", "")
	flags.StringVarP(&release.Version, "version", "v", "", "")
	flags.StringArrayVarP(&sources, "crd-manifests", "c", nil, "")
	switch err := flags.Parse(args); {
	case err != nil:
		return release, nil, err
	case flags.NArg() > 0:
		return release, nil, errors.New("each manifest needs its own --crd-manifests")
	case len(sources) == 0:
		return release, nil, errors.New("no manifest is named")
	}
	semantic, err := version.ParseSemantic(release.Version)
	if err != nil {
		return release, nil, fmt.Errorf("the package needs a semantic version, which %q is not", release.Version)
	}
	release.Version = semantic.String()
	if release.Name == "" {
		file, _, _ := strings.Cut(filepath.Base(sources[0]), "?")
		release.Name = strings.TrimSuffix(file, filepath.Ext(file))
	}
	if !packageName.MatchString(release.Name) {
		err = fmt.Errorf("%q cannot name a package: give a --name of letters, digits and dashes, starting with a letter", release.Name)
	}
	return release, sources, err
}

// Schema returns the package's Pulumi schema, for the plugin that serves it.
func (p Package) Schema(plugin translate.Release) (string, error) {
	var doc translate.Document
	if err := json.Unmarshal(p.Parameter, &doc); err != nil {
		return "", fmt.Errorf("the stored definitions of package %s are damaged: %w; run pulumi package add again", p.Name, err)
	}
	pkg := translate.Custom(p.Name, &doc).Package(options.Declarations())
	if len(pkg.Resources) == 0 {
		return "", fmt.Errorf("the stored definitions of package %s have no kind; run pulumi package add again", p.Name)
	}
	pkg.Version, pkg.Description = p.Version, "Kubernetes custom resources, typed by their definitions."
	pkg.Language = translate.NewLanguages(maps.Keys(pkg.Types))
	pkg.Parameterization = &translate.Parameterization{BaseProvider: plugin, Parameter: p.Parameter}
	text, err := json.Marshal(pkg)
	return string(text), err
}
