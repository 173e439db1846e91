package release

import (
	"cmp"
	"context"
	"errors"

	"helm.sh/helm/v4/pkg/action"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/postrenderer"
	helmrelease "helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// clientSide is how Helm 3 writes, so that a release can go back to a provider built on it.
const clientSide = "false"

// act has Helm install or upgrade the release, or in a preview only render it.
func (d *deployment) act(installs bool) (*releasev1.Release, error) {
	chart := d.chart.Copy()
	values, err := d.values(installs, chart)
	if err == nil && d.spec.Lint {
		err = lint(chart.Chart, d.spec.Namespace, helm.MergeValues(nil, values))
	}
	if err != nil {
		return nil, err
	}
	bare, complete, err := chart.Resolved(values)
	if err != nil {
		return nil, err
	}
	if err := d.askCapabilities(); err != nil {
		return nil, err
	}
	if d.call.Preview {
		d.lookAhead(chart.Chart, installs)
	}
	// Helm answers a context that ends by returning with its work still running. So it gets
	// one that ends only while it renders; later, the client and the waiter end the work.
	rendering, cancel := context.WithCancel(context.WithoutCancel(d.ctx))
	defer cancel()
	unlink := context.AfterFunc(d.ctx, cancel)
	defer unlink()
	d.history.storing = func(revision *releasev1.Release) {
		unlink()
		revision.Chart, revision.Config = chart.Chart, values // as they were given, for `helm get` and reuseValues
	}
	run := d.upgrade
	if installs {
		run = d.install
	}
	d.kube.earlier = d.history.applied()
	result, err := run(rendering, bare, complete)
	if err != nil {
		return nil, err
	}
	return asRevision(result)
}

func (op *operation) askCapabilities() (err error) {
	ctx, cancel := op.step()
	defer cancel()
	op.config.Capabilities, err = op.Helm.Capabilities(ctx)
	return err
}

func (d *deployment) install(ctx context.Context, chart *chartv2.Chart, values map[string]any) (helmrelease.Releaser, error) {
	i := action.NewInstall(d.config)
	i.ReleaseName, i.Namespace, i.CreateNamespace = d.spec.Name, d.spec.Namespace, d.spec.CreateNamespace
	i.Replace, i.TakeOwnership = d.history.last() != nil, d.spec.TakeOwnership
	i.ServerSideApply, i.DryRunStrategy = false, d.dryRun()
	i.SkipCRDs, i.DisableHooks = d.spec.SkipCrds, d.spec.DisableHooks
	i.SubNotes, i.Description = d.spec.RenderSubchartNotes, d.spec.Description
	i.WaitStrategy, i.WaitForJobs = d.waitStrategy(), d.waitsForJobs()
	i.PostRenderer, i.PostRenderStrategy = d.postRenderer(), action.PostRenderStrategyNoHooks
	return i.RunWithContext(ctx, chart, values)
}

func (d *deployment) upgrade(ctx context.Context, chart *chartv2.Chart, values map[string]any) (helmrelease.Releaser, error) {
	u := action.NewUpgrade(d.config)
	u.Namespace, u.MaxHistory, u.TakeOwnership = d.spec.Namespace, d.spec.MaxHistory, d.spec.TakeOwnership
	u.ServerSideApply, u.DryRunStrategy = clientSide, d.dryRun()
	u.ResetValues, u.DisableHooks = true, d.spec.DisableHooks // values are complete
	u.SubNotes, u.Description = d.spec.RenderSubchartNotes, d.spec.Description
	u.WaitStrategy, u.WaitForJobs = d.waitStrategy(), d.waitsForJobs()
	u.PostRenderer, u.PostRenderStrategy = d.postRenderer(), action.PostRenderStrategyNoHooks
	return u.RunWithContext(ctx, d.spec.Name, chart, values)
}

func (d *deployment) dryRun() action.DryRunStrategy {
	if d.call.Preview {
		return action.DryRunServer
	}
	return action.DryRunNone
}

func (d *deployment) postRenderer() postrenderer.PostRenderer {
	if d.spec.Postrender == "" {
		return nil
	}
	return helm.PostRenderer(d.ctx, d.spec.Postrender, nil)
}

func (op *operation) rollBack(version int) error {
	r := action.NewRollback(op.config)
	r.Version, r.MaxHistory, r.ServerSideApply = version, op.spec.MaxHistory, clientSide
	r.DisableHooks = op.spec.DisableHooks
	r.WaitStrategy, r.WaitForJobs = op.waitStrategy(), op.waitsForJobs()
	op.kube.earlier = op.history.applied()
	err := r.Run(op.spec.Name)
	if last := op.history.last(); err != nil && last.Version == op.history.own && underWay(last) { // as after a failed hook
		last.SetStatus(common.StatusFailed, "Rollback failed: "+err.Error())
		err = errors.Join(err, op.config.Releases.Update(last))
	}
	return err
}

func (op *operation) uninstall() error {
	u := action.NewUninstall(op.config)
	u.DisableHooks, u.WaitStrategy = op.spec.DisableHooks, op.waitStrategy()
	op.kube.earlier, op.kube.uninstalls = op.history.applied(), true
	result, err := u.Run(op.spec.Name)
	if err == nil && result.Info != "" {
		report.Warnf(op.ctx, "%s", result.Info)
	}
	return cmp.Or(op.kube.failure, err) // Helm's own error does not say why
}
