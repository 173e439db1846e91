package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/await/rules"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

const (
	definitionKind = "CustomResourceDefinition.apiextensions.k8s.io"
	jobKind        = "Job.batch"
	podKind        = "Pod"
)

// awaitedKinds are those that Helm 3 waits for. Charts count on it: an Ingress or a
// custom resource may become ready only after a post-install hook, or a later resource.
var awaitedKinds = []string{
	definitionKind, "DaemonSet.apps", "Deployment.apps", "PersistentVolumeClaim", podKind,
	"ReplicaSet.apps", "ReplicationController", "Service", "StatefulSet.apps",
}

// waiter gives Helm the provider's waits. It keeps to the operation's timeout, not to Helm's.
type waiter struct {
	*kubeClient
	hooksOnly bool
}

func ofKinds(list kube.ResourceList, kinds ...string) kube.ResourceList {
	return list.Filter(func(info *resource.Info) bool {
		return slices.Contains(kinds, info.Mapping.GroupVersionKind.GroupKind().String())
	})
}

func (w waiter) Wait(list kube.ResourceList, _ time.Duration) error {
	return w.ready(ofKinds(list, awaitedKinds...))
}

func (w waiter) WaitWithJobs(list kube.ResourceList, _ time.Duration) error {
	return w.ready(slices.Concat(ofKinds(list, awaitedKinds...), ofKinds(list, jobKind)))
}

func (w waiter) ready(list kube.ResourceList) error {
	if w.hooksOnly {
		return nil
	}
	err := w.waitAll(list, "ready", w.Waiter.Ready)
	if err == nil && w.history.own == 0 { // these were crds/, which templates are about to ask after
		return w.served(ofKinds(list, definitionKind))
	}
	return err
}

// served renews the capabilities until they list the kinds of established CRDs, which they do a moment late.
func (w waiter) served(definitions kube.ResourceList) error {
	var kinds []string
	for _, info := range definitions {
		spec := objectOf(info).Object["spec"]
		versions, _ := value.At(spec, "versions").([]any)
		for _, version := range versions {
			if value.At(version, "served") == true {
				kinds = append(kinds, fmt.Sprint(value.At(spec, "group"), "/", value.At(version, "name"), "/", value.At(spec, "names", "kind")))
			}
		}
	}
	unlisted := func(kind string) bool { return !w.config.Capabilities.APIVersions.Has(kind) }
	for start := time.Now(); ; sleep(w.ctx, 50*time.Millisecond) {
		if err := w.askCapabilities(); err != nil || !slices.ContainsFunc(kinds, unlisted) || time.Since(start) > discoveryLag {
			return err
		}
	}
}

// WaitForDelete follows Delete. A hook is awaited whatever skipAwait says, since the next may need its name.
func (w waiter) WaitForDelete(list kube.ResourceList, _ time.Duration) error {
	going, hooks := w.going, slices.ContainsFunc(list, isHook)
	if w.going = nil; w.hooksOnly && !hooks {
		return nil
	}
	err := w.waitAll(going, "gone", w.Waiter.Gone)
	if err != nil && !hooks {
		w.failure = err
	}
	return err
}

// WatchUntilReady waits for hooks.
func (w waiter) WatchUntilReady(list kube.ResourceList, _ time.Duration) error {
	return errors.Join(
		w.waitAll(ofKinds(list, definitionKind, jobKind), "done", w.Waiter.Ready),
		w.waitAll(ofKinds(list, podKind), "done", w.podFinished),
	)
}

// podFinished waits for a pod to start, and then to end. Its own rule says how it did.
func (w waiter) podFinished(ctx context.Context, req await.Request) (result await.Result, _ error) {
	ended, err := rules.ParseWaitFor(rules.PodEnded)
	for _, waitFor := range [][]rules.Expectation{nil, ended, nil} {
		if err == nil {
			req.WaitFor = waitFor
			result, err = w.Waiter.Ready(ctx, req)
			req.Object = result.Object
		}
	}
	return result, err
}
