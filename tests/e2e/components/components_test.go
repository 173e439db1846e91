package components

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

// declareEveryComponent writes a program with each component, under a provider that defaults to ns.
func declareEveryComponent(t *testing.T, stack *pulumicli.Stack, ns string) {
	t.Helper()
	api := ns + ".example.test"
	stack.WriteFile("one.yaml", documents(t,
		tc.New(api+"/v1", "Widget", "", "first", tc.Set("spec.size", 1)), tc.CRD(api, "Widget", false),
		tc.Secret("", "token", map[string]string{"token": sensitive})))
	stack.WriteFile("many/a.yaml", documents(t, tc.Service("", "web"), tc.Deployment("", "web", tc.ImageReady, 1)))
	stack.WriteFile("many/b.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: sparse, labels: null}, data: {set: x, unset: null}}")
	stack.WriteFile("overlay/kustomization.yaml", "{namePrefix: blue-, resources: [../base.yaml]}")
	stack.WriteFile("base.yaml", documents(t, settings("", "base", "info")))
	writeChart(stack, documents(t, settings("", "{{ .Release.Name }}", "{{ .Values.level }} in {{ .Release.Namespace }}")))
	provider := pulumicli.Provider("cluster", props{"kubeconfig": cluster.Kubeconfig(), "namespace": ns})
	stack.Write(pulumicli.Program{
		Resources: []pulumicli.Resource{
			provider,
			declare("file", configFileType, props{"file": "one.yaml"}).Using(provider),
			declare("group", configGroupType, props{
				"files": []string{"many/*.yaml"}, "yaml": documents(t, settings("", "text", "info")),
				"objs": []props{settings("", "given", "info").Object}, "resourcePrefix": "",
			}).With("providers", []string{provider.Ref()}),
			declare("overlay", directoryType, props{"directory": "overlay", "resourcePrefix": "k", "skipAwait": true}).Using(provider),
			chart(ns, props{"level": "debug"}).Using(provider),
		},
		Outputs: props{"resources": "${file.resources}"},
	})
}

func TestEveryComponent(t *testing.T) {
	t.Parallel()
	stack, ns := pulumicli.New(t, pulumicli.Options{}), cluster.Namespace(t) // the default provider has no cluster
	declareEveryComponent(t, stack, ns)
	assert.Empty(t, stack.Up(withPreview).Succeeded().Warnings())

	state := stack.State()
	for component, want := range map[string][]string{
		"file":    {"CustomResourceDefinition file:widgets.NS.example.test", "Secret file:NS/token", "Widget file:NS/first"},
		"group":   {"ConfigMap NS/given", "ConfigMap NS/sparse", "ConfigMap NS/text", "Deployment NS/web", "Service NS/web"},
		"overlay": {"ConfigMap k:NS/blue-base"},
		"shop":    {"ConfigMap shop:NS/shop"},
	} {
		assert.Equal(t, strings.ReplaceAll(strings.Join(want, "\n"), "NS", ns), strings.Join(childrenOf(state, component), "\n"))
	}
	assert.Len(t, state.Outputs()["resources"], 3)
	assert.NotContains(t, stack.Export(), sensitive)
	assert.Equal(t, "debug in "+ns, field(t, settings(ns, "shop", ""), "data", "level"))
	assert.Equal(t, "true", field(t, settings(ns, "blue-base", ""), "metadata", "annotations", "pulumi.com/skipAwait"))

	stack.Preview("--refresh", "--expect-no-changes").Succeeded()
	stack.Destroy().Succeeded()
	assert.Nil(t, cluster.Get(t, settings(ns, "shop", "")))
}

// peer returns the path of pulumi-kubernetes, which is not part of the project.
func peer(t *testing.T) string {
	t.Helper()
	if os.Getenv("PEER") == "" {
		t.Skip("PEER does not name a pulumi-resource-kubernetes to compare with")
	}
	return os.Getenv("PEER")
}

func TestStacksMoveBetweenProviders(t *testing.T) {
	for name, plugins := range map[string][2]string{"to us": {peer(t), ""}, "from us": {"", peer(t)}} {
		t.Run(name, func(t *testing.T) {
			stack, ns := newStack(t)
			declareEveryComponent(t, stack, ns)
			var states [2][]apitype.ResourceV3
			for i, flags := range [][]string{nil, {withPreview, "--expect-no-changes"}} {
				stack.UsePlugin(plugins[i], "")
				stack.Up(flags...).Succeeded()
				for _, r := range stack.State("--show-secrets").Resources {
					if r.Type.Package() != "kubernetes" {
						continue
					}
					states[i] = append(states[i], apitype.ResourceV3{
						URN: r.URN, ID: r.ID, Parent: r.Parent, Provider: r.Provider, Inputs: r.Inputs, Outputs: r.Outputs,
						Dependencies: slices.Sorted(slices.Values(r.Dependencies)), Protect: r.Protect, RetainOnDelete: r.RetainOnDelete,
					})
				}
				slices.SortFunc(states[i], func(a, b apitype.ResourceV3) int { return strings.Compare(string(a.URN), string(b.URN)) })
			}
			assert.Equal(t, states[0], states[1])
			stack.Destroy().Succeeded()
		})
	}
}

func TestOptionsReachTheChildren(t *testing.T) {
	stack, ns := newStack(t)
	first, child := pulumicli.Object(settings(ns, "first", "info")), settings(ns, "child", "info")
	app := group(t, child).After(first).With("ignoreChanges", []string{"yaml"})
	stack.Declare(first, app.With("protect", true))
	stack.Up().Succeeded()
	state := stack.State()
	assert.True(t, state.Resource("app:"+ns+"/child").Protect)
	assert.Contains(t, state.Resource("app").Dependencies, state.Resource(first.Name).URN)

	stack.Declare(first, app.Named("renamed").With("aliases", []string{string(state.Resource("app").URN)}).
		With("retainOnDelete", true).With("deletedWith", first.Ref()))
	stack.Up("--expect-no-changes").Succeeded()
	renamed := stack.State().Resource("renamed:" + ns + "/child")
	require.NotNil(t, renamed)
	assert.True(t, renamed.RetainOnDelete)
	assert.Equal(t, first.Name, renamed.DeletedWith.Name())

	stack.Destroy().Succeeded()
	assert.NotNil(t, cluster.Get(t, child))
}

func TestTransformsAndResourceHooks(t *testing.T) {
	stack, ns := newStack(t)
	writeChart(stack, documents(t, settings("", "child", "info"), hook("prepare", "pre-install")))
	journal := newJournal(t, ns)
	var created atomic.Bool
	_, err := stack.Automation(func(ctx *pulumi.Context) error {
		notice, err := ctx.RegisterResourceHook("notice", func(*pulumi.ResourceHookArgs) error { created.Store(true); return nil }, nil)
		if err != nil {
			return err
		}
		move := func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
			if args.Custom {
				args.Props["metadata"].(pulumi.Map)["namespace"] = pulumi.String(ns)
			}
			return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
		}
		inputs := pulumi.Map{"chart": pulumi.String(filepath.Join(stack.Dir, "chart"))}
		return ctx.RegisterRemoteComponentResource(chartType, "shop", inputs, &pulumi.ResourceState{},
			pulumi.Transforms([]pulumi.ResourceTransform{move}), pulumi.ResourceHooks(&pulumi.ResourceHookBinding{AfterCreate: []*pulumi.ResourceHook{notice}}))
	}).Up(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"+prepare", "+child"}, journal.next())
	assert.True(t, created.Load())
}

// An inline program gives a component one default provider and its children another, each a process of its own.
func TestAChartAcrossTwoDefaultProviders(t *testing.T) {
	stack, ns := newStack(t)
	definition := cluster.Apply(t, tc.CRD(ns+".example.test", "Widget", false)).GetName()
	writeChart(stack, documents(t, tc.New(ns+".example.test/v1", "Widget", "", "first"), settings("", "b", "info"), settings("", "a", "info")))
	stack.WriteFile("chart/crds/all.yaml", documents(t, tc.CRD(ns+".example.test", "Widget", false)))
	result, err := stack.Automation(func(ctx *pulumi.Context) error {
		var shop struct {
			pulumi.ResourceState
			Resources pulumi.ArrayOutput `pulumi:"resources"`
		}
		inputs := pulumi.Map{"chart": pulumi.String(filepath.Join(stack.Dir, "chart")), "namespace": pulumi.String(ns)}
		if err := ctx.RegisterRemoteComponentResource(chartType, "shop", inputs, &shop, pulumi.Version(toolchain.PluginVersion)); err != nil {
			return err
		}
		ctx.Export("ids", shop.Resources.ApplyT(func(children []any) pulumi.IDArrayOutput {
			var ids pulumi.IDArray
			for _, child := range children {
				ids = append(ids, child.(pulumi.CustomResource).ID())
			}
			return ids.ToIDArrayOutput()
		}))
		return nil
	}).Up(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []any{definition, ns + "/a", ns + "/b", ns + "/first"}, result.Outputs["ids"].Value)
	state := stack.State()
	child := state.Resource("shop:" + definition)
	assert.Contains(t, child.Provider, "::default::")
	assert.NotNil(t, state.Resource("default_"+strings.ReplaceAll(toolchain.PluginVersion, ".", "_")))
	assert.ElementsMatch(t, []string{"apiVersion", "kind", "metadata", "spec"}, slices.Collect(maps.Keys(child.Inputs)))
}

func TestChildrenInAnotherProcessKnowWhatTheirComponentDoes(t *testing.T) {
	stack, ns := newStack(t)
	api := ns + ".example.test"
	widget := tc.New(api+"/v1", "Widget", ns, "first", tc.Set("spec.wide", []int64{9007199254740993}))
	text := documents(t, tc.CRD(api, "Widget", false), widget, tc.Service(ns, "web"), tc.Deployment(ns, "web", tc.ImageReady, 1))
	result, err := stack.Automation(func(ctx *pulumi.Context) error {
		return ctx.RegisterRemoteComponentResource(configGroupType, "app", pulumi.Map{"yaml": pulumi.String(text)},
			&pulumi.ResourceState{}, pulumi.Version(toolchain.PluginVersion))
	}).Up(t.Context(), optup.Parallel(1))
	require.NoError(t, err)
	assert.NotContains(t, result.StdOut, "no pod or workload matches")
	assert.Equal(t, []any{int64(9007199254740993)}, field(t, widget, "spec", "wide"))
	assert.NotContains(t, stack.State().Resource("app:"+ns+"/web").Inputs, "__component")
}

func TestSecretInputsStaySecret(t *testing.T) {
	stack, ns := newStack(t)
	web := tc.Deployment(ns, "web", tc.ImageReady, 1, tc.InContainer("env", []props{{"name": "TOKEN", "value": pulumicli.Secret(sensitive)}}))
	list := props{"apiVersion": "v1", "kind": "List", "items": []props{settings(ns, "listed", "", tc.Set("data.level", pulumicli.Secret(sensitive))).Object}}
	stack.Declare(declare("app", configGroupType, props{
		"yaml": pulumicli.Secret(documents(t, settings(ns, "text", sensitive))),
		"objs": []props{web.Object, list, settings(ns, "open", "in-plain-sight").Object},
	}))
	assert.NotContains(t, stack.Up(withPreview, "--diff").Succeeded().Output, sensitive)
	checkpoint := stack.Export()
	assert.NotContains(t, checkpoint, sensitive)
	assert.Contains(t, checkpoint, "in-plain-sight")
	for _, name := range []string{"text", "listed"} {
		assert.Equal(t, sensitive, field(t, settings(ns, name, ""), "data", "level"))
	}
}

func TestUnknownInputsPreviewWithAWarning(t *testing.T) {
	stack, ns := newStack(t)
	web := pulumicli.Object(tc.Deployment(ns, "web", tc.ImageReady, 1))
	child := settings(ns, "child", "replicas: "+web.Ref("status", "conditions[0]", "status"))
	stack.Declare(web, group(t, child))
	preview := stack.Preview().Succeeded()
	assert.Contains(t, preview.Warnings().About("app").String(), "not known yet")
	assert.NotContains(t, preview.Steps(), "app:"+ns+"/child")
	stack.Up().Succeeded()
	assert.Equal(t, "replicas: True", field(t, child, "data", "level"))
}

func TestExamples(t *testing.T) {
	for _, name := range []string{"manifests", "chart"} {
		t.Run(name, func(t *testing.T) {
			stack, ns := newStack(t)
			require.NoError(t, os.Remove(filepath.Join(stack.Dir, "Pulumi.yaml")))
			require.NoError(t, os.CopyFS(stack.Dir, os.DirFS(filepath.Join("../../../examples", name))))
			stack.Run("stack", "init", "example").Succeeded()
			stack.Run("config", "set", "--secret", "password", sensitive).Succeeded()
			stack.Up(withPreview, "--config", "namespace="+ns+"-own").Succeeded()
			assert.EqualValues(t, 2, field(t, tc.Deployment(ns+"-own", "shop", "", 0), "status", "availableReplicas"))
			stack.Preview("--expect-no-changes").Succeeded()
			stack.Destroy().Succeeded()
		})
	}
}
