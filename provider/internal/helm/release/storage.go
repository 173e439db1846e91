package release

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	helmrelease "helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
)

// This file makes history a storage driver for Helm's actions.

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
	err = h.write(func() error {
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
	if h.failure = h.write(func() error { return h.Driver.Update(key, revision) }); h.failure != nil {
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

// write returns when the operation's time is up, even if Helm is still compressing a large release. Its request is then never sent.
func (h *history) write(attempt func() error) error {
	done := make(chan error, 1)
	go func() { done <- h.retry(attempt) }()
	select {
	case err := <-done:
		return err
	case <-h.op.lingering.Done():
		return h.op.lingering.Err()
	}
}
