package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	helmrelease "helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
)

// mostRemembered bounds the failed revisions whose leftovers are looked for.
const mostRemembered = 5

// history is Helm's storage for one operation. Helm would decode every revision,
// several times over; this decodes the few that matter, once.
type history struct {
	driver.Driver
	op *operation
	// revisions ascend. Those that nothing needs have no chart and no manifest.
	revisions []*releasev1.Release
	// stored is each revision's status in storage.
	stored map[int]common.Status
	// own is the revision that this operation writes, or zero.
	own int
	// claims marks own as the start of the resource's life.
	claims bool
	// failure is that of the last write, which Helm may only have logged.
	failure error
	abort   context.CancelFunc
	// storing, if set, sees a new revision before it is stored.
	storing     func(*releasev1.Release)
	stopBeating func()
}

func recordName(name string, revision int) string {
	return fmt.Sprintf("%s.%s.v%d", storage.HelmStorageType, name, revision)
}

func (h *history) read(ctx context.Context) error {
	if err := h.list(ctx); err != nil {
		return err
	}
	slices.SortFunc(h.revisions, func(a, b *releasev1.Release) int { return a.Version - b.Version })
	h.stored = map[int]common.Status{}
	recent := mostRemembered
	for i, revision := range slices.Backward(h.revisions) {
		status := revision.Info.Status
		h.stored[revision.Version] = status
		if revision.Chart == nil && (recent > 0 || status == common.StatusDeployed) {
			whole, err := h.Get(recordName(revision.Name, revision.Version))
			if err == nil {
				h.revisions[i], err = asRevision(whole)
			}
			if err != nil {
				return err
			}
		}
		if recent--; status == common.StatusDeployed || status == common.StatusSuperseded {
			recent = 0
		}
	}
	return nil
}

func (h *history) list(ctx context.Context) error {
	name := h.op.spec.Name
	if ref, ok := h.op.records(h.op.spec.Namespace); ok {
		records, err := h.op.listRecords(ctx, ref, map[string]string{"name": name})
		h.revisions = records
		return err
	}
	all, err := h.Driver.Query(map[string]string{"name": name, "owner": "helm"})
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil
	}
	for _, stored := range all {
		revision, err := asRevision(stored)
		if err != nil {
			return err
		}
		h.revisions = append(h.revisions, revision)
	}
	return err
}

func (h *history) last() *releasev1.Release {
	if len(h.revisions) == 0 {
		return nil
	}
	return h.revisions[len(h.revisions)-1]
}

// deployed returns the newest revision that succeeded, or nil.
func (h *history) deployed() *releasev1.Release {
	for _, revision := range slices.Backward(h.revisions) {
		if revision.Info.Status == common.StatusDeployed {
			return revision
		}
	}
	return nil
}

// applied lists, newest first, the manifests that may have left something in the cluster.
func (h *history) applied() (manifests []string) {
	for _, revision := range slices.Backward(h.revisions) {
		if revision.Info.Status == common.StatusUninstalled {
			break
		}
		if revision.Chart != nil && !slices.Contains(manifests, revision.Manifest) {
			manifests = append(manifests, revision.Manifest)
		}
	}
	return manifests
}

// Query answers from what was read at the start. Helm asks only about this release.
func (h *history) Query(labels map[string]string) (found []helmrelease.Releaser, _ error) {
	for _, revision := range h.revisions {
		if status, ok := labels["status"]; !ok || status == revision.Info.Status.String() {
			found = append(found, revision)
		}
	}
	if len(found) == 0 {
		return nil, driver.ErrReleaseNotFound
	}
	return found, nil
}

func (h *history) Get(key string) (found helmrelease.Releaser, err error) {
	err = h.retry(func() error {
		found, err = h.Driver.Get(key)
		return err
	})
	return found, err
}

func (h *history) Create(key string, stored helmrelease.Releaser) error {
	revision, err := asRevision(stored)
	if err != nil {
		return err
	}
	if h.storing != nil {
		h.storing(revision)
	}
	if err := h.op.ctx.Err(); err != nil {
		return err
	}
	h.mark(revision)
	resent := false
	err = h.retry(func() error {
		err := h.Driver.Create(key, revision)
		if resent && errors.Is(err, driver.ErrReleaseExists) && h.isOurs(key, revision.Version) {
			return nil
		}
		resent = true
		return err
	})
	if errors.Is(err, driver.ErrReleaseExists) {
		return fmt.Errorf("someone else has just begun revision %d; try again when they have finished", revision.Version)
	}
	if err == nil {
		h.revisions = append(h.revisions, revision)
		h.take(revision)
	}
	return err
}

func (h *history) isOurs(key string, version int) bool {
	stored, err := h.Driver.Get(key)
	if err != nil {
		return false
	}
	revision, err := asRevision(stored)
	return err == nil && revision.Version == version && madeBy(revision, h.op.call.URN)
}

// take makes a revision that has just been stored the operation's own.
func (h *history) take(revision *releasev1.Release) {
	h.stopBeating()
	h.own, h.stored[revision.Version] = revision.Version, revision.Info.Status
	h.stopBeating = h.op.beat(revision, h.abort)
}

// Update writes only a change of status. Helm also stores the whole release before each hook.
func (h *history) Update(key string, stored helmrelease.Releaser) error {
	revision, err := asRevision(stored)
	if err != nil || h.stored[revision.Version] == revision.Info.Status {
		return err
	}
	uninstalling := revision.Info.Status == common.StatusUninstalling
	if uninstalling {
		h.mark(revision)
	} else if revision.Version == h.own {
		h.stopBeating()
		if errors.Is(h.op.ctx.Err(), context.Canceled) {
			revision.Labels[interruptedLabel] = strconv.Itoa(revision.Version)
		}
	}
	if h.failure = h.retry(func() error { return h.Driver.Update(key, revision) }); h.failure != nil {
		return h.failure
	}
	if h.stored[revision.Version] = revision.Info.Status; uninstalling {
		h.take(revision)
	}
	return nil
}

// Delete keeps the history of an uninstall that failed, so that it can be tried again.
func (h *history) Delete(key string) (helmrelease.Releaser, error) {
	if failure := h.op.kube.failure; failure != nil {
		return nil, failure
	}
	h.stopBeating()
	ref, ok := h.op.records(h.op.spec.Namespace)
	if !ok {
		return h.Driver.Delete(key)
	}
	ctx, cancel := h.op.step()
	defer cancel()
	ref.Name = key
	if _, err := h.op.Cluster.Delete(ctx, ref, metav1.DeletePropagationBackground); err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	return nil, nil
}

func (h *history) retry(attempt func() error) error {
	return cluster.Retry(h.op.lingering, attempt, h.op.outage)
}
