// Dist is the program behind `make build`, `make dist`, `make install` and `make uninstall`.
//
//	dist build     [-version V] [-project DIR]
//	dist archives  [-version V] [-platforms "OS/ARCH ..."] [-out DIR] [-portable=false]
//	dist install   [-version "V ..."] [-project DIR] [-binary FILE]
//	dist uninstall [-version "V ..."] [-project DIR]
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/readywatch/pulumi-kubernetes/internal/dist"
	"github.com/readywatch/pulumi-kubernetes/internal/identity"
)

const allPlatforms = "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64"

// request is the command line. An empty flag is one that was not given.
type request struct {
	version, project, platforms, out, binary string
	portable                                 bool
}

var commands = map[string]func(request, context.Context) error{
	"build": request.build, "archives": request.archives, "install": request.install, "uninstall": request.uninstall,
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 || commands[args[0]] == nil {
		return errors.New("give one of the commands build, archives, install and uninstall")
	}
	var r request
	flags := flag.NewFlagSet(args[0], flag.ExitOnError)
	flags.StringVar(&r.version, "version", "", "the versions that your SDKs ask for")
	flags.StringVar(&r.project, "project", "", "a Pulumi project, to find the versions from")
	flags.StringVar(&r.platforms, "platforms", "", "the archives' platforms (default "+allPlatforms+")")
	flags.StringVar(&r.out, "out", "", "the archives' directory (default dist)")
	flags.BoolVar(&r.portable, "portable", true, "archive reproducible binaries")
	flags.StringVar(&r.binary, "binary", "", "a build to install, instead of a new one")
	if _ = flags.Parse(args[1:]); flags.NArg() > 0 { // it exits on an error
		return fmt.Errorf("%q is not a flag", flags.Arg(0))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return commands[args[0]](r, ctx)
}

// builtPath is where a build for this machine goes.
var builtPath = filepath.Join("bin", dist.Host.Binary())

func (r request) build(ctx context.Context) error {
	versions, err := r.asked(ctx, identity.Version)
	if err != nil {
		return err
	}
	return dist.Build{Version: dist.Newest(versions), Platform: dist.Host}.To(ctx, builtPath)
}

func (r request) archives(ctx context.Context) error {
	version, err := dist.ParseVersion(cmp.Or(r.version, identity.Version))
	if err != nil {
		return err
	}
	var platforms []dist.Platform
	for text := range strings.FieldsSeq(cmp.Or(r.platforms, allPlatforms)) {
		platform, err := dist.ParsePlatform(text)
		if err != nil {
			return err
		}
		platforms = append(platforms, platform)
	}
	return dist.Release(ctx, dist.Build{Version: version, Portable: r.portable}, platforms, cmp.Or(r.out, "dist"), os.Stdout)
}

// asked lists the versions that the flags lead to.
func (r request) asked(ctx context.Context, unpinned string) ([]string, error) {
	var versions []string
	for text := range strings.FieldsSeq(r.version) {
		version, err := dist.ParseVersion(text)
		if err != nil {
			return nil, err
		}
		versions = append(versions, version)
	}
	if r.project == "" {
		return versions, nil
	}
	if info, err := os.Stat(r.project); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("there is no directory %q; give the one that holds Pulumi.yaml", r.project)
	}
	found, err := dist.ProjectVersions(ctx, r.project, unpinned)
	return dist.Served(append(versions, found...)), err
}
