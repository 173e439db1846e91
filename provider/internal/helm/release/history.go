package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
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
