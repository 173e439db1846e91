// Sdkgen writes SDKs for the provider's schema under sdk/, with Pulumi's code generators.
//
//	go run ./schema/sdkgen [-check] [-version VERSION] LANGUAGE...
//
// The languages are go, nodejs and python. With -check it writes nothing, and
// fails if an SDK is stale. Run it from the repository's root.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/readywatch/pulumi-kubernetes/schema"
)

const (
	tool = "schema/sdkgen"
	root = "sdk"
)

var generators = map[string]func(*pschema.Package) (tree, error){
	"go": func(pkg *pschema.Package) (tree, error) { return gogen.GeneratePackage(tool, pkg, nil) },
	"nodejs": func(pkg *pschema.Package) (tree, error) {
		return nodejs.GeneratePackage(tool, pkg, nil, nil, false, nil)
	},
	"python": func(pkg *pschema.Package) (tree, error) {
		return python.GeneratePackage(tool, pkg, nil, nil)
	},
}

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if an SDK is stale")
	version := flag.String("version", "4.32.0", "the version of the plugin that the SDKs ask for")
	flag.Parse()
	if err := run(flag.Args(), *version, *check); err != nil {
		fmt.Fprintln(os.Stderr, tool+":", err)
		os.Exit(1)
	}
}

func run(languages []string, version string, check bool) error {
	if _, err := os.Stat(filepath.Join(root, "go.mod")); err != nil {
		return fmt.Errorf("run it from the repository's root: %w", err)
	}
	if len(languages) == 0 {
		return errors.New("name the languages: go, nodejs or python")
	}
	for _, language := range languages {
		files, err := generate(language, version)
		if err != nil {
			return fmt.Errorf("%s: %w", language, err)
		}
		finish := files.write
		if check {
			finish = files.check
		}
		if err := finish(filepath.Join(root, language)); err != nil {
			return err
		}
	}
	return nil
}

// generate binds the schema anew each time, since a generator changes the package that it is given.
func generate(language, version string) (tree, error) {
	if generators[language] == nil {
		return nil, errors.New("there is no such SDK; name go, nodejs or python")
	}
	text, err := schema.VersionedJSON(version)
	if err != nil {
		return nil, err
	}
	var spec pschema.PackageSpec
	if err := json.Unmarshal([]byte(text), &spec); err != nil {
		return nil, err
	}
	pkg, err := pschema.ImportSpec(spec, nil, pschema.NewNullLoader(), pschema.ValidationOptions{})
	if err != nil {
		return nil, err
	}
	return generators[language](pkg)
}
