package release

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// preview renders the release as the real run will, and lists what that changes.
func (d *deployment) preview() error {
	installs, before := d.installs(), ""
	if last := d.history.last(); !installs {
		if underWay(last) && !madeBy(last, d.call.URN) {
			report.Warnf(d.ctx, "%v", d.busy(last))
		}
		if underWay(last) {
			last.Info.Status = common.StatusFailed // for Helm's eyes only
		}
		before = last.Manifest
	}
	missed := d.watchLookups()
	rendered, err := d.act(installs)
	if name := missed.Load(); err != nil && name != nil && d.ctx.Err() == nil {
		report.Warnf(d.ctx, "the chart does not render yet, and looks up %s, which this update may create first: %v", *name, err)
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot render %s: %w", d, err)
	}
	lines, err := d.objectChanges(before, rendered.Manifest)
	if err != nil {
		return fmt.Errorf("cannot render %s: %w", d, err)
	}
	if lines = append(lines, d.hookRuns(rendered, installs)...); len(lines) == 0 {
		lines = []string{"no object changes"}
	}
	report.Infof(d.ctx, "%s", strings.Join(lines, "\n"))
	return nil
}

// objectChanges parses only the documents that differ.
func (d *deployment) objectChanges(before, after string) (lines []string, _ error) {
	oldDocuments, err := split(before)
	if err != nil {
		return nil, err
	}
	newDocuments, err := split(after)
	if err != nil {
		return nil, err
	}
	olds, err := d.objectsOnlyIn(oldDocuments, newDocuments)
	if err != nil {
		return nil, err
	}
	news, err := d.objectsOnlyIn(newDocuments, oldDocuments)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(news)) {
		d.Objects.Declare(news[name])
		if olds[name] == nil {
			lines = append(lines, "+ "+name)
		} else if fields := changedFields(value.Changes(olds[name].Object, news[name].Object)); fields != "" {
			lines = append(lines, fmt.Sprintf("~ %s (%s)", name, fields))
		} else {
			continue
		}
		d.Objects.Changing(news[name])
	}
	for _, name := range slices.Sorted(maps.Keys(olds)) {
		if news[name] == nil && !kept(olds[name]) {
			lines = append(lines, "- "+name)
		}
	}
	if d.old != nil {
		for _, name := range slices.Sorted(maps.Keys(d.old.Drift)) {
			lines = append(lines, fmt.Sprintf("! %s is repaired (%s)", name, d.old.Drift[name]))
		}
	}
	return lines, nil
}

// objectsOnlyIn parses the documents that others lack, and returns their objects by name.
func (d *deployment) objectsOnlyIn(documents, others []string) (map[string]*unstructured.Unstructured, error) {
	shared := make(map[string]bool, len(others))
	for _, document := range others {
		shared[document] = true
	}
	objects, err := d.documents.parseAll(slices.DeleteFunc(slices.Clone(documents), func(document string) bool { return shared[document] }))
	named := map[string]*unstructured.Unstructured{}
	for _, obj := range objects {
		name := obj.GetKind() + " " + cmp.Or(obj.GetName(), obj.GetGenerateName())
		if namespace := obj.GetNamespace(); namespace != "" && namespace != d.spec.Namespace {
			name += " in " + namespace
		}
		named[name] = obj
	}
	return named, err
}

func (d *deployment) hookRuns(rendered *releasev1.Release, installs bool) (lines []string) {
	events := []releasev1.HookEvent{releasev1.HookPreUpgrade, releasev1.HookPostUpgrade}
	if installs {
		events = []releasev1.HookEvent{releasev1.HookPreInstall, releasev1.HookPostInstall}
	}
	for _, event := range events {
		for _, hook := range rendered.Hooks {
			if !d.spec.DisableHooks && slices.Contains(hook.Events, event) {
				lines = append(lines, fmt.Sprintf("> %s %s runs as a %s hook", hook.Kind, hook.Name, event))
			}
		}
	}
	return lines
}
