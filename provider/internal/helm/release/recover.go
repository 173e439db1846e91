package release

import (
	"fmt"
	"strconv"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// recover makes way for an upgrade. If the latest revision is under way, it must
// be one that this resource abandoned, which is then marked as failed.
func (op *operation) recover() error {
	last := op.history.last()
	if last == nil || !unfinished(last, op.call.URN) && !underWay(last) {
		return nil
	}
	op.kube.resumes = true
	if !underWay(last) {
		return nil
	}
	if err := op.abandoned(last); err != nil {
		return err
	}
	report.Warnf(op.ctx, "an earlier run left revision %d of %s %s, so it is marked as failed and upgraded", last.Version, op, last.Info.Status)
	last.SetStatus(common.StatusFailed, "Abandoned by an earlier update")
	last.Labels[interruptedLabel] = strconv.Itoa(last.Version)
	return op.config.Releases.Update(last)
}

// abandoned returns nil once it has seen that a revision is this resource's, and has no heartbeat.
func (op *operation) abandoned(revision *releasev1.Release) error {
	ref, beats := op.records(revision.Namespace)
	if !beats || !madeBy(revision, op.call.URN) {
		return op.busy(revision)
	}
	ref.Name = recordName(revision.Name, revision.Version)
	report.Waiting(op.ctx)
	report.Statusf(op.ctx, "revision %d is %s; listening for %s whether an earlier run is still at work on it", revision.Version, revision.Info.Status, deadAfter)
	var first string
	for since := time.Now(); ; {
		asked := time.Now()
		ctx, cancel := op.step()
		record, err := op.Cluster.Metadata(ctx, ref)
		cancel()
		switch {
		case err != nil:
			return fmt.Errorf("cannot tell whether %s was abandoned: %w", op, err)
		case record.Labels["status"] != revision.Info.Status.String(), first != "" && record.ResourceVersion != first:
			return fmt.Errorf("another run of this stack is at work on %s; try again when it has finished", op)
		case first == "", time.Since(asked) > beatEvery: // an outage may have kept the heartbeat out too
			first, since = record.ResourceVersion, time.Now()
		case asked.Sub(since) >= deadAfter:
			return nil
		}
		sleep(op.ctx, time.Second)
	}
}

func (op *operation) busy(revision *releasev1.Release) error {
	remedy := "helm rollback"
	if op.history.deployed() == nil {
		remedy = "helm uninstall"
	}
	return fmt.Errorf("revision %d of %s is %s since %s, and is left alone because this resource cannot tell that it is its own; "+
		"wait for it to finish, or if nothing is at work on it, run `%s %s --namespace %s`",
		revision.Version, op, revision.Info.Status, revision.Info.LastDeployed.UTC().Format(time.RFC3339), remedy, revision.Name, revision.Namespace)
}
