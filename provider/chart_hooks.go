package provider

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/component"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm/hooks"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
)

// hooksOf lists the hooks that can run. A Chart's objects are always rendered as for
// an install, so its upgrade hooks are rendered again if they can tell the difference.
func (c *construction) hooksOf(ctx context.Context, install *helm.Rendered) []hooks.Hook {
	upgrade := install
	if hooksAskWhichAction(c.chart.Chart.Chart) {
		options := c.chart.options
		options.Upgrade = true
		// Some charts refuse an upgrade until lookup finds their objects.
		if again, err := c.helm.Render(report.To(ctx, nil), c.chart.Chart, options); err == nil {
			upgrade = again
		}
	}
	return slices.Concat(
		hooks.Select(hooks.From(install.Hooks), hooks.PreInstall, hooks.PostInstall, hooks.PreDelete, hooks.PostDelete),
		hooks.Select(hooks.From(upgrade.Hooks), hooks.PreUpgrade, hooks.PostUpgrade))
}

func hooksAskWhichAction(c *chart.Chart) bool {
	return slices.ContainsFunc(c.Dependencies(), hooksAskWhichAction) || slices.ContainsFunc(c.Templates, func(file *common.File) bool {
		return bytes.Contains(file.Data, []byte("helm.sh/hook")) && bytes.Contains(file.Data, []byte(".Release.Is"))
	})
}

// withHooks puts the hook children around a chart's, which are in the order of planned.
func (c *construction) withHooks(ctx context.Context, planned []*manifest.Child, children []*component.Child) ([]*component.Child, error) {
	ahead := c.aheadOfHooks(planned)
	var early, late []*component.Child
	var own []*unstructured.Unstructured
	for i, child := range children {
		if ahead[planned[i]] {
			early = append(early, child)
			continue
		}
		late = append(late, child)
		if obj := planned[i].Object; !child.Retained && !hooks.Encloses(obj) {
			own = append(own, obj)
		}
	}
	inputs, err := c.hookInputs(ctx, own)
	if err != nil {
		return nil, err
	}
	before := c.hookChild(beforeObjects, inputs[beforeObjects], early...)
	before.Done = func(outputs *structpb.Struct) {
		decided := wire.Decode(outputs, nil).Values
		for _, key := range []string{installKey, upgradeKey} {
			inputs[afterObjects][key] = cmp.Or[any](decided[key], "")
		}
	}
	for _, child := range late {
		child.After = append(child.After, before)
	}
	after := c.hookChild(afterObjects, inputs[afterObjects], append([]*component.Child{before}, late...)...)
	all := slices.Concat(early, []*component.Child{before}, late, []*component.Child{after})
	if len(hooks.Select(c.chart.hooks, hooks.PreDelete, hooks.PostDelete)) > 0 {
		all = append(all, c.hookChild(uninstallGuard, inputs[uninstallGuard], after))
	}
	return all, nil
}

// aheadOfHooks finds the Namespaces and crds/, and whatever they follow.
func (c *construction) aheadOfHooks(planned []*manifest.Child) map[*manifest.Child]bool {
	ahead := map[*manifest.Child]bool{}
	for _, child := range slices.Backward(planned) {
		if ahead[child] || hooks.IsNamespace(child.Object) || c.chart.shared[kindAndNameOf(child.Object)] {
			for _, member := range slices.Concat(child.DependsOn, child.After, []*manifest.Child{child}) {
				ahead[member] = true
			}
		}
	}
	return ahead
}

func (c *construction) hookChild(s stage, inputs map[string]any, after ...*component.Child) *component.Child {
	secrets := new(wire.Secrets).Mark(scriptKey).Mark(objectsKey)
	if len(c.chart.secrets) > 0 {
		secrets = secrets.Mark(revisionKey) // a weak password could be guessed from its digest
	}
	return &component.Child{
		// Not the prefix, whose change would delete the child.
		Type: hooksToken, Name: c.req.GetName() + ":" + string(s), After: after,
		Inputs: func() *structpb.Struct { return wire.Encode(inputs, secrets, nil) },
		Timed:  true, DeletedWithComponent: s == uninstallGuard,
	}
}

// hookInputs gives each stage's inputs. own are the objects that come and go with the chart.
func (c *construction) hookInputs(ctx context.Context, own []*unstructured.Unstructured) (map[stage]map[string]any, error) {
	var failure error
	encode := func(v any) string {
		text, err := json.Marshal(v)
		failure = cmp.Or(failure, err)
		return string(text)
	}
	for _, hook := range c.chart.hooks {
		manifest.FillNamespace([]*unstructured.Unstructured{hook.Object}, c.namespace, c.scope(ctx))
	}
	options, inputs := c.chart.options, map[stage]map[string]any{}
	for _, s := range []stage{beforeObjects, afterObjects, uninstallGuard} {
		script, names := hookScript{Namespace: c.namespace}, []any{}
		if script.Hooks = hooks.Select(c.chart.hooks, eventsOf[s]...); len(script.Hooks) > 0 {
			script.Sensitive = c.chart.secretValues()
		}
		script.Witnesses = hooks.Witnesses(own)
		for _, hook := range script.Hooks {
			names = append(names, hook.String())
		}
		inputs[s] = map[string]any{
			// Transforms are written for objects, and expect these.
			"apiVersion": hooksAPIVersion, "kind": hooksKind, "metadata": map[string]any{"name": options.Name, "namespace": c.namespace},
			stageKey: string(s), listKey: names, scriptKey: encode(script),
		}
	}
	digest := sha256.Sum256([]byte(encode([]any{c.chart.Digest, options.Name, options.Namespace, options.Values})))
	inputs[beforeObjects][revisionKey], inputs[beforeObjects][objectsKey] = hex.EncodeToString(digest[:16]), encode(own)
	return inputs, failure
}
