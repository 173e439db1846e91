package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm/hooks"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// Delete runs delete hooks, which may erase data, only if everything says that
// the chart is being uninstalled.
func (h hooksHandler) Delete(ctx context.Context, req *pulumirpc.DeleteRequest) error {
	in, err := h.open(req.GetOldInputs())
	if err != nil {
		return err
	}
	event := hooks.PostDelete
	switch in.stage {
	case uninstallGuard:
		h.stays(req.GetUrn())
	case afterObjects:
		event = hooks.PreDelete
	}
	if len(hooks.Select(in.Hooks, event)) == 0 {
		return nil
	}
	runner := h.runner(req.GetTimeout())
	doubt, err := h.doubt(ctx, runner, req.GetUrn(), in)
	if err != nil {
		return err
	}
	if doubt == "" {
		if err = runner.Run(ctx, in.Hooks, event); namespaceGone(err) {
			doubt, err = "their namespace has been deleted", nil
		}
	}
	if doubt != "" && !h.opts.SuppressHelmHookWarnings {
		report.Warnf(ctx, "the chart's %s hooks are not run, because %s", event, doubt)
	}
	if err != nil {
		return fmt.Errorf("%w\nTo uninstall the chart without its hooks, set PULUMI_K8S_SKIP_CHART_HOOKS=true", err)
	}
	return nil
}

// doubt says why a child's delete hooks must not run, or is empty.
func (h hooksHandler) doubt(ctx context.Context, runner hooks.Runner, child string, in *hookInputs) (string, error) {
	_, staying := h.staying.Load(chartOf(child))
	switch {
	case h.opts.SkipChartHooks:
		return "of skipChartHooks", nil
	case staying:
		return "the Chart stays in the stack", nil
	case slices.ContainsFunc(in.Witnesses, h.objects.Checked):
		return "the program still declares some of its objects", nil
	}
	installed, err := runner.AnyExists(ctx, in.Witnesses)
	switch {
	case err != nil:
		return "", err
	case in.stage == beforeObjects && installed:
		return "some of its objects are still in the cluster", nil
	case in.stage == afterObjects && !installed && len(in.Witnesses) > 0:
		return "its objects have gone already", nil
	}
	return "", nil
}

func namespaceGone(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && (apierrors.HasStatusCause(status, corev1.NamespaceTerminatingCause) ||
		(apierrors.IsNotFound(status) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces"))
}

// stays records that this run does not uninstall the chart of a hook child.
func (h hooksHandler) stays(child string) { h.staying.Store(chartOf(child), true) }

// chartOf returns what the URNs of one chart's hook children have in common.
func chartOf(child string) string {
	name := urn.URN(child).Name()
	return strings.TrimSuffix(child, name[strings.LastIndex(name, ":")+1:])
}
