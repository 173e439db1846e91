package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/asset"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm/hooks"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// chartArgs are a Chart's inputs, but for its values and its assets.
type chartArgs struct {
	Chart            string `json:"chart"`
	Version          string `json:"version"`
	Name             string `json:"name"`
	Devel            bool   `json:"devel"`
	DependencyUpdate bool   `json:"dependencyUpdate"`
	Verify           bool   `json:"verify"`
	PlainHTTP        bool   `json:"plainHttp"`
	SkipCRDs         bool   `json:"skipCrds"`
	IncludeHooks     bool   `json:"includeHooks"`
	RepositoryOpts   struct {
		Repo     string `json:"repo"`
		Username string `json:"username"`
		Password string `json:"password"`
	} `json:"repositoryOpts"`
	PostRenderer *struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	} `json:"postRenderer"`
}

// chartParts is what a Chart has beyond the other components.
type chartParts struct {
	*helm.Chart
	options helm.RenderOptions
	// secrets are the paths of the secret values.
	secrets []value.Path
	// shared holds the objects from crds/, which outlive the chart.
	shared map[kindAndName]bool
	hooks  []hooks.Hook
}

func (c *construction) readChart(ctx context.Context) error {
	args, err := decodeArgs[chartArgs](c.inputs.Values)
	if err != nil {
		return err
	}
	if c.chart, err = c.loadChart(ctx, args); err != nil {
		return err
	}
	if c.chart.Metadata.Deprecated {
		report.Warnf(ctx, "the chart %q is deprecated", c.chart.Name())
	}
	rendered, err := c.helm.Render(ctx, c.chart.Chart, c.chart.options)
	if err != nil {
		return err
	}
	toFiles := c.opts.RenderYamlToDirectory != ""
	secrets := c.helm.TraceSecrets(ctx, c.chart.Chart, c.chart.options, rendered, c.chart.secrets)
	for i, obj := range rendered.All(func(hook helm.Hook) bool { return toFiles && args.IncludeHooks && !hook.IsTest() }) {
		if len(c.secretsIn("postRenderer")) > 0 {
			c.contents.add(obj, []value.Path{{}}) // there is no telling where a program puts its arguments
		} else {
			c.contents.add(obj, secrets[obj])
		}
		c.chart.shared[kindAndNameOf(obj)] = i < len(rendered.CRDs)
	}
	switch found := c.hooksOf(ctx, rendered); {
	case !toFiles && !c.opts.SkipChartHooks:
		c.chart.hooks = found
	case toFiles && len(found) > 0 && !args.IncludeHooks && !c.opts.SuppressHelmHookWarnings:
		report.Warnf(ctx, "the chart's hooks are not rendered; set includeHooks if whatever applies the files runs them")
	}
	return nil
}

func (c *construction) loadChart(ctx context.Context, args chartArgs) (*chartParts, error) {
	source, err := c.chartSource(ctx, args)
	if err != nil {
		return nil, err
	}
	parts := &chartParts{shared: map[kindAndName]bool{}, options: helm.RenderOptions{
		Name: cmp.Or(args.Name, c.req.GetName()), Namespace: c.namespace, SkipCRDs: args.SkipCRDs,
	}}
	if renderer := args.PostRenderer; renderer != nil {
		parts.options.PostRenderer = helm.PostRenderer(ctx, renderer.Command, renderer.Args)
	}
	if parts.options.Values, parts.secrets, err = c.chartValues(ctx); err != nil {
		return nil, err
	}
	c.secrets.Learn(parts.secretValues())
	parts.Chart, err = c.helm.Load(ctx, source)
	return parts, err
}

func (p *chartParts) secretValues() []any {
	values := make([]any, len(p.secrets))
	for i, path := range p.secrets {
		values[i] = value.At(p.options.Values, path...)
	}
	return values
}

func (c *construction) chartSource(ctx context.Context, args chartArgs) (helm.Source, error) {
	repo := args.RepositoryOpts
	source := helm.Source{
		Chart: args.Chart, Version: args.Version, Devel: args.Devel, Verify: args.Verify,
		PlainHTTP: args.PlainHTTP, DependencyUpdate: args.DependencyUpdate,
		Repository: helm.Repository{URL: repo.Repo, Username: repo.Username, Password: repo.Password},
	}
	c.secrets.Learn(repo.Password)
	read := func(into *[]byte, path ...any) (err error) {
		if given := value.At(c.inputs.Values, path...); given != nil {
			if _, *into, err = asset.Read(ctx, given); err != nil {
				return fmt.Errorf("%s: %w", value.Path(path), err)
			}
		}
		return nil
	}
	err := errors.Join(
		read(&source.Keyring, "keyring"),
		read(&source.Repository.CA, "repositoryOpts", "caFile"),
		read(&source.Repository.Cert, "repositoryOpts", "certFile"),
		read(&source.Repository.Key, "repositoryOpts", "keyFile"))
	return source, err
}

// kept reports whether a chart asks that obj outlive it.
func kept(ctx context.Context, obj *unstructured.Unstructured) bool {
	policy, given := value.At(obj.Object, "metadata", "annotations", kube.ResourcePolicyAnno).(string)
	keep := strings.EqualFold(strings.TrimSpace(policy), kube.KeepPolicy)
	if given && policy != "" && !keep {
		report.Warnf(ctx, "%s has the %s %q, which means nothing; only keep does", object.Describe(obj), kube.ResourcePolicyAnno, policy)
	}
	return keep
}
