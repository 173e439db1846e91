package helm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"go.yaml.in/yaml/v2"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/registry"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest/kustomize"
)

// Inflate renders an entry of a kustomization's helmCharts; it is a [kustomize.Helm].
// Like `kustomize build`, it asks no cluster: the entry gives the versions, if any.
func (c *Client) Inflate(ctx context.Context, entry kustomize.Chart) ([]byte, error) {
	src := Source{Chart: entry.Path}
	if entry.Path == "" {
		src = Source{Chart: entry.Name, Version: entry.Version, Devel: entry.Devel, Remote: true, Repository: Repository{URL: entry.Repo}}
	}
	if entry.ConfigHome != "" {
		src.RegistryConfig = filepath.Join(entry.ConfigHome, registry.CredentialsFileBasename)
	}
	ch, err := c.Load(ctx, src)
	if err != nil {
		return nil, err
	}
	o := RenderOptions{
		Name: entry.ReleaseName, Namespace: cmp.Or(entry.Namespace, metav1.NamespaceDefault), SkipCRDs: !entry.IncludeCRDs,
		Offline: true, KubeVersion: entry.KubeVersion, APIVersions: entry.ApiVersions,
	}
	if o.Name == "" {
		if o.Name, err = action.TemplateName(entry.NameTemplate); err != nil {
			return nil, fmt.Errorf("nameTemplate: %w", err)
		}
	}
	files := make(map[string][]byte, len(ch.Raw))
	for _, file := range ch.Raw {
		files[file.Name] = file.Data
	}
	if o.Values, err = entry.Values(files); err != nil {
		return nil, err
	}
	rendered, err := c.Render(ctx, ch, o)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	for _, obj := range rendered.All(func(hook Hook) bool { return !entry.SkipHooks && (!entry.SkipTests || !hook.IsTest()) }) {
		data, err := yaml.Marshal(obj.Object)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&text, "---\n%s", data)
	}
	return text.Bytes(), nil
}
