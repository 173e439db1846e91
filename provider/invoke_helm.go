package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
)

// templateOptions is the jsonOpts that the SDKs' helm.v3.Chart sends. Its other keys
// are the SDKs' own business, or say where `helm fetch` would have put its files.
type templateOptions struct {
	ReleaseName    string         `json:"release_name"`
	Chart          string         `json:"chart"`
	Repo           string         `json:"repo"`
	Version        string         `json:"version"`
	Path           string         `json:"path"`
	Namespace      string         `json:"namespace"`
	Values         templateValues `json:"values"`
	APIVersions    []string       `json:"api_versions"`
	KubeVersion    string         `json:"kube_version"`
	IncludeTests   bool           `json:"include_test_hook_resources"`
	SkipCRDs       bool           `json:"skip_crd_rendering"`
	RegistryConfig string         `json:"helm_registry_config"`
	Fetch          fetchOptions   `json:"fetch_opts"`
}

type fetchOptions struct {
	Repo     string `json:"repo"`
	Version  string `json:"version"`
	Username string `json:"username"`
	Password string `json:"password"`
	Keyring  string `json:"keyring"`
	Verify   bool   `json:"verify"`
	Devel    bool   `json:"devel"`
	CAFile   string `json:"ca_file"`
	CertFile string `json:"cert_file"`
	KeyFile  string `json:"key_file"`
	// Node spells these its own way.
	NodeCAFile   string `json:"caFile"`
	NodeCertFile string `json:"certFile"`
	NodeKeyFile  string `json:"keyFile"`
}

type templateValues map[string]any

// UnmarshalJSON keeps large integers exact.
func (v *templateValues) UnmarshalJSON(data []byte) error {
	return utiljson.Unmarshal(data, (*map[string]any)(v))
}

// helmTemplate serves kubernetes:helm:template.
func (s *session) helmTemplate(ctx context.Context, args wire.Properties) ([]*unstructured.Unstructured, error) {
	opts, err := s.decodeTemplateOptions(args)
	if err != nil {
		return nil, err
	}
	src, err := opts.source()
	if err != nil {
		return nil, err
	}
	chart, err := s.helm.Load(ctx, src)
	if err != nil {
		return nil, err
	}
	rendered, err := s.helm.Render(ctx, chart, helm.RenderOptions{
		Name: opts.ReleaseName, Namespace: cmp.Or(opts.Namespace, metav1.NamespaceDefault), Values: opts.Values,
		SkipCRDs: opts.SkipCRDs, ClientOnly: true, KubeVersion: opts.KubeVersion, APIVersions: opts.APIVersions, Lenient: true,
	})
	if err != nil {
		return nil, err
	}
	objects := rendered.All(func(hook helm.Hook) bool { return opts.IncludeTests || !hook.IsTest() })
	manifest.FillNamespace(objects, opts.Namespace, s.scope(ctx))
	return objects, nil
}

func (s *session) decodeTemplateOptions(args wire.Properties) (opts templateOptions, err error) {
	text, ok := args.Values["jsonOpts"].(string)
	if !ok {
		return opts, errors.New("jsonOpts is required, and must be a string of JSON")
	}
	if err := json.Unmarshal([]byte(text), &opts); err != nil {
		return opts, fmt.Errorf("reading jsonOpts: %w", err)
	}
	s.secrets.Learn(opts.Fetch.Password)
	if args.Secrets != nil {
		// The mark is on the whole string, and does not say which value earned it.
		s.secrets.Learn(map[string]any(opts.Values))
	}
	return opts, nil
}

func (o templateOptions) source() (src helm.Source, err error) {
	if o.Path != "" {
		path, err := filepath.Abs(filepath.Join(o.Path, o.Chart))
		return helm.Source{Chart: path, SkipDependencies: true}, err
	}
	if strings.HasPrefix(o.Repo, "http://") || strings.HasPrefix(o.Repo, "https://") {
		return src, errors.New("repo is the name of a repository that Helm knows; give a URL as fetchOpts.repo")
	}
	f := o.Fetch
	src = helm.Source{
		Chart: o.Chart, Version: cmp.Or(o.Version, f.Version), Devel: f.Devel, Verify: f.Verify, Remote: true, SkipDependencies: true,
		Repository: helm.Repository{URL: f.Repo, Username: f.Username, Password: f.Password}, RegistryConfig: o.RegistryConfig,
	}
	if prefix := strings.TrimSuffix(o.Repo, "/") + "/"; o.Repo != "" && f.Repo == "" && !strings.Contains(o.Chart, "://") {
		src.Chart = prefix + strings.TrimPrefix(o.Chart, prefix)
	}
	if f.Verify && f.Keyring != "" {
		if src.Keyring, err = os.ReadFile(f.Keyring); err != nil {
			return src, fmt.Errorf("reading the keyring: %w", err)
		}
	}
	err = src.Repository.ReadTLSFiles(cmp.Or(f.CAFile, f.NodeCAFile), cmp.Or(f.CertFile, f.NodeCertFile), cmp.Or(f.KeyFile, f.NodeKeyFile))
	return src, err
}
