package object

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

const crdDirectory, manifestDirectory = "0-crd", "1-manifest"

// rendering reports whether objects go to files instead of a cluster.
func (c *Client) rendering() bool { return c.opts.RenderYamlToDirectory != "" }

func (c *Client) renderedPath(obj *unstructured.Unstructured) string {
	directory := manifestDirectory
	if isCRD(obj) {
		directory = crdDirectory
	}
	name := strings.Join([]string{
		strings.ReplaceAll(obj.GetAPIVersion(), ":", "_"), strings.ToLower(obj.GetKind()),
		cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault), obj.GetName(),
	}, "-")
	// No server has checked these names, so they must not steer the path.
	name = strings.NewReplacer("/", "_", `\`, "_").Replace(name)
	return filepath.Join(c.opts.RenderYamlToDirectory, directory, name+".yaml")
}

func (c *Client) render(ctx context.Context, op Operation, state *State) (*State, error) {
	state.Live = state.Inputs
	if op.Preview {
		return state, nil
	}
	path := c.renderedPath(state.Inputs)
	text, err := yaml.Marshal(state.Inputs.Object)
	for _, directory := range []string{crdDirectory, manifestDirectory} {
		err = cmp.Or(err, os.MkdirAll(filepath.Join(c.opts.RenderYamlToDirectory, directory), 0o700))
	}
	if err == nil {
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot render %s: %w", Describe(state.Inputs), err)
	}
	c.rendered.Store(path, true)
	report.Statusf(ctx, "rendered %s", path)
	return state, nil
}

// rerender also removes the old file, whose name a new apiVersion changes.
func (c *Client) rerender(ctx context.Context, op Operation, old State, state *State) (*State, error) {
	state, err := c.render(ctx, op, state)
	if err != nil || op.Preview {
		return state, err
	}
	return state, c.unrender(old.Live)
}

// unrender spares a file that this run has written. The engine deletes last, so
// the file belongs to the resource's new name or to its replacement.
func (c *Client) unrender(obj *unstructured.Unstructured) error {
	if _, ok := c.rendered.Load(c.renderedPath(obj)); ok {
		return nil
	}
	if err := os.Remove(c.renderedPath(obj)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot remove the file of %s: %w", Describe(obj), err)
	}
	return nil
}
