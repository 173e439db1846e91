// Package kustomize builds kustomizations into the objects that `kustomize build`
// prints, with no kustomize or helm program.
//
// A Directory component builds with Options{Unrestricted: true, Helm: render}. The
// invoke builds with Options{Clone: clone}, and adds Helm only on request.
//
// Remote bases are fetched by the kustomize library, which runs git for repositories
// and removes its clones. It keeps its OpenAPI schema in a global, so a process runs
// one build at a time.
package kustomize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest/document"
)

// Timeout bounds one build, with its downloads and its wait for other builds.
const Timeout = 10 * time.Minute

// Options widen what a kustomization may do. The zero value is plain `kustomize build`.
type Options struct {
	// Unrestricted lets it read files outside its directory, and run plugins.
	Unrestricted bool
	// Helm renders its helmCharts, which are an error without it. It enables plugins too.
	Helm Helm
	// Clone fetches a directory that does not exist locally into an empty one, and
	// returns the kustomization's place in it. It serves URLs that kustomize cannot
	// read, such as https://host/org/repo/tree/branch/dir. Those with kustomize's own
	// marks, "?ref=" or "//", go to kustomize, as all do without Clone.
	Clone func(ctx context.Context, url, into string) (string, error)
}

// turn is held for as long as the library runs.
var turn = make(chan struct{}, 1)

// Build returns the objects of the kustomization in a directory or at a git URL, in
// the order of `kustomize build`.
func Build(ctx context.Context, directory string, options Options) ([]*unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	objs, err := fetchAndBuild(ctx, directory, options)
	if err != nil {
		return nil, withoutSecrets(fmt.Errorf("building kustomization %s: %w", directory, err))
	}
	return objs, nil
}

func fetchAndBuild(ctx context.Context, directory string, options Options) ([]*unstructured.Unstructured, error) {
	if directory == "" {
		return nil, errors.New(`the directory is empty; "." is the program's own`)
	}
	if options.Clone == nil || !needsClone(directory) {
		return build(ctx, directory, options)
	}
	scratch, err := os.MkdirTemp("", "kustomize-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if directory, err = options.Clone(ctx, directory, scratch); err != nil {
		return nil, fmt.Errorf("there is no such directory, and cloning it as a git URL failed: %w", err)
	}
	return build(ctx, directory, options)
}

func needsClone(directory string) bool {
	if filepath.IsAbs(directory) || strings.HasPrefix(directory, ".") {
		return false
	}
	if strings.Contains(directory, "?") || strings.Contains(strings.Replace(directory, "://", "", 1), "//") {
		return false
	}
	_, err := os.Stat(directory)
	return err != nil && !errors.Is(err, fs.ErrPermission)
}

// build returns as soon as ctx ends. The library takes no context, and so runs on
// until it next reads a file.
func build(ctx context.Context, directory string, options Options) ([]*unstructured.Unstructured, error) {
	select {
	case turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var resources resmap.ResMap
	done := make(chan error, 1)
	go func() {
		defer func() { <-turn }()
		var err error
		resources, err = run(ctx, directory, options)
		done <- err
	}()
	select {
	case err := <-done:
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		return objects(resources)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func run(ctx context.Context, directory string, options Options) (resources resmap.ResMap, err error) {
	// Schemas add up, so that this build's would change how the next one merges lists.
	defer openapi.ResetOpenAPI()
	defer func() {
		if recover() != nil {
			err = errors.New("kustomize crashed on this input; look for a patch or a list with an empty or misplaced entry")
		}
	}()
	if err := serveHelm(ctx, options.Helm); err != nil {
		return nil, err
	}
	settings := krusty.MakeDefaultOptions()
	settings.Reorder = krusty.ReorderOptionUnspecified
	if options.Unrestricted {
		settings.LoadRestrictions = types.LoadRestrictionsNone
	}
	if options.Unrestricted || options.Helm != nil {
		settings.PluginConfig = types.EnabledPluginConfig(types.BploUseStaticallyLinked)
		settings.PluginConfig.HelmConfig = types.HelmConfig{}
	}
	disk := newFiles(ctx)
	if resources, err = krusty.MakeKustomizer(settings).Run(disk, directory); err != nil {
		return nil, disk.explain(err)
	}
	return resources, disk.refusal
}

func objects(resources resmap.ResMap) ([]*unstructured.Unstructured, error) {
	var objs []*unstructured.Unstructured
	for _, resource := range resources.Resources() {
		name := resource.GetKind() + " " + resource.GetName()
		data, err := resource.MarshalJSON()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		decoded, err := manifest.Decode(name, data)
		if located, ok := errors.AsType[*document.Error](err); ok {
			return nil, fmt.Errorf("%s: %s", name, located.Problem) // the line is not one of the user's
		} else if err != nil {
			return nil, err
		}
		objs = append(objs, decoded...)
	}
	return objs, nil
}
