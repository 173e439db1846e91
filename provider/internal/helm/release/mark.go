package release

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// The mark is a set of labels on a revision's record. Helm copies labels into
// later revisions, whoever makes them, so each label says which revision it is about.
const (
	// resourceLabel is a hash of the URN of the resource that made revisionLabel's revision.
	resourceLabel = "readywatch/resource"
	revisionLabel = "readywatch/revision"
	// interruptedLabel names a revision that was cancelled, so that its result may be in no state.
	interruptedLabel = "readywatch/interrupted"
	// createdLabel names the revision with which the resource was created.
	createdLabel = "readywatch/created"

	heartbeatAnnotation = "readywatch/heartbeat"
	beatEvery           = 5 * time.Second
	// deadAfter is measured by the observer alone, so clocks need not agree.
	deadAfter = 18 * time.Second
)

func markOf(urn string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(urn))) }

func (h *history) mark(revision *releasev1.Release) {
	marked, number := map[string]string{}, strconv.Itoa(revision.Version)
	maps.Copy(marked, revision.Labels)
	delete(marked, interruptedLabel)
	marked[resourceLabel], marked[revisionLabel] = markOf(h.op.call.URN), number
	if h.claims {
		marked[createdLabel] = number
	}
	revision.Labels = marked
}

func madeBy(revision *releasev1.Release, urn string) bool {
	return revision.Labels[resourceLabel] == markOf(urn) && revision.Labels[revisionLabel] == strconv.Itoa(revision.Version)
}

func underWay(revision *releasev1.Release) bool {
	return revision.Info.Status.IsPending() || revision.Info.Status == common.StatusUninstalling
}

// unfinished reports whether a resource began a revision, and may never have learnt how it ended.
func unfinished(revision *releasev1.Release, urn string) bool {
	interrupted := revision.Info.Status == common.StatusFailed && revision.Labels[interruptedLabel] == strconv.Itoa(revision.Version)
	return madeBy(revision, urn) && (underWay(revision) || interrupted)
}

// records locates Helm's records, if its driver keeps them in the cluster.
func (c *Client) records(namespace string) (cluster.Ref, bool) {
	resource := strings.TrimSuffix(c.Options.HelmReleaseSettings.Driver, "s") + "s"
	if resource == "s" {
		resource = "secrets"
	}
	ref := cluster.Ref{Resource: corev1.SchemeGroupVersion.WithResource(resource), Namespace: namespace}
	return ref, resource == "secrets" || resource == "configmaps"
}

// listRecords returns revisions with only what their labels tell.
func (c *Client) listRecords(ctx context.Context, ref cluster.Ref, match labels.Set) ([]*releasev1.Release, error) {
	selector, err := labels.Merge(match, labels.Set{"owner": "helm"}).AsValidatedSelector()
	if err != nil {
		return nil, err
	}
	records, err := c.Cluster.ListMetadata(ctx, ref, selector.String())
	var revisions []*releasev1.Release
	for _, record := range records {
		name := record.Labels["name"]
		if version, _ := strconv.Atoi(record.Labels["version"]); record.Name == recordName(name, version) {
			revisions = append(revisions, &releasev1.Release{
				Name: name, Namespace: record.Namespace, Version: version, Labels: record.Labels,
				Info: &releasev1.Info{Status: common.Status(record.Labels["status"])},
			})
		}
	}
	return revisions, err
}

// findUnfinished names a release whose latest revision the resource left unfinished.
// Without a name it looks among all. It finds nothing if the cluster cannot tell.
func (c *Client) findUnfinished(ctx context.Context, urn, namespace, name string) (found string) {
	ref, ok := c.records(namespace)
	if !ok || namespace == "" {
		return ""
	}
	match := labels.Set{"name": name}
	if name == "" {
		match = labels.Set{resourceLabel: markOf(urn)}
	}
	ctx, cancel := context.WithTimeout(ctx, glance)
	defer cancel()
	revisions, _ := c.listRecords(ctx, ref, match)
	latest := map[string]*releasev1.Release{}
	for _, revision := range revisions {
		if other := latest[revision.Name]; other == nil || other.Version < revision.Version {
			latest[revision.Name] = revision
		}
	}
	for _, revision := range latest {
		if unfinished(revision, urn) {
			found = max(found, revision.Name)
		}
	}
	return found
}

// beat shows that a revision is being worked on, until stop. It calls lost if someone ends the revision meanwhile.
func (op *operation) beat(revision *releasev1.Release, lost func()) (stop func()) {
	ref, ok := op.records(revision.Namespace)
	if !ok {
		return func() {}
	}
	ref.Name = recordName(revision.Name, revision.Version)
	status := revision.Info.Status.String()
	ctx, cancel := context.WithCancel(cluster.Urgent(report.To(op.lingering, nil)))
	var beating sync.WaitGroup
	beating.Go(func() {
		for sleep(ctx, beatEvery) {
			record, err := op.Cluster.Send(ctx, ref, cluster.Write{
				Method: http.MethodPatch, ContentType: string(types.MergePatchType), Manager: fieldManager, MetadataOnly: true,
				Body: fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, heartbeatAnnotation, time.Now().UTC().Format(time.RFC3339)),
			})
			if apierrors.IsForbidden(err) {
				report.Warnf(op.ctx, "another run of this stack could take %s for abandoned; grant patch on %s for its heartbeat", op, ref.Resource.Resource)
				return
			}
			if err == nil && record.GetLabels()["status"] != status {
				lost()
			}
		}
	})
	return func() { cancel(); beating.Wait() }
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
