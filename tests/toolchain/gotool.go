package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

// versionSymbols holds the variable that a tool's release build sets to its version.
var versionSymbols = map[string]string{
	"pulumi": "github.com/pulumi/pulumi/sdk/v3/go/common/version.Version",
}

// Tool returns the path of the program pinned by tools/<name>/go.mod. To add
// one, make such a module with a single tool directive.
func Tool(ctx context.Context, name string) (string, error) {
	dir, err := goTools(ctx, name)
	return filepath.Join(dir, name), err
}

// Etcd returns the path of the etcd server.
func Etcd(ctx context.Context) (string, error) { return Tool(ctx, "etcd") }

// Pulumi returns a directory that holds pulumi and, next to it where the CLI
// looks, pulumi-language-yaml.
func Pulumi(ctx context.Context) (string, error) {
	return goTools(ctx, "pulumi", "pulumi-language-yaml")
}

// Root returns the checkout that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for !exists(filepath.Join(dir, "tools", "pulumi", "go.mod")) {
		if dir == filepath.Dir(dir) {
			return "", errors.New("the tools are pinned in the Readywatch checkout: run this from inside it")
		}
		dir = filepath.Dir(dir)
	}
	return dir, nil
}

// goTools builds the named tools into one directory.
func goTools(ctx context.Context, names ...string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	var pins []pin
	var identities []string
	for _, name := range names {
		p, err := readPin(filepath.Join(root, "tools", name))
		if err != nil {
			return "", fmt.Errorf("reading the pin of %s: %w", name, err)
		}
		pins, identities = append(pins, p), append(identities, p.source, p.linkerFlags())
	}
	return cached(ctx, names[0]+"-"+pins[0].version+"-"+digest(identities...), func(staging string) error {
		for _, p := range pins {
			announce("building %s %s; this happens once and can take minutes", p.name(), p.version)
			err := run(ctx, p.dir, "go", "build", "-ldflags", p.linkerFlags(), "-o", filepath.Join(staging, p.name()), p.pkg)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// pin is a module that exists to fix one tool's version.
type pin struct {
	dir     string
	source  string // its go.mod, which fixes every dependency too
	pkg     string
	version string
}

func readPin(dir string) (pin, error) {
	path := filepath.Join(dir, "go.mod")
	source, err := os.ReadFile(path)
	if err != nil {
		return pin{}, err
	}
	file, err := modfile.Parse(path, source, nil)
	if err != nil {
		return pin{}, err
	}
	if len(file.Tool) != 1 {
		return pin{}, fmt.Errorf("%s has %d tool directives; it needs exactly one", path, len(file.Tool))
	}
	p := pin{dir: dir, source: string(source), pkg: file.Tool[0].Path}
	var module string
	for _, required := range file.Require {
		if strings.HasPrefix(p.pkg+"/", required.Mod.Path+"/") && len(required.Mod.Path) > len(module) {
			module, p.version = required.Mod.Path, required.Mod.Version
		}
	}
	return p, nil
}

func (p pin) name() string { return filepath.Base(p.dir) }

func (p pin) linkerFlags() string {
	if symbol, ok := versionSymbols[p.name()]; ok {
		return "-s -w -X " + symbol + "=" + p.version
	}
	return "-s -w"
}
