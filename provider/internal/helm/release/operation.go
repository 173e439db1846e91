package release

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
)

const (
	// glance bounds a request that Check or Diff can do without.
	glance = 10 * time.Second
	// An operation that is cancelled, or out of time, gets this long to record that it failed.
	cancelGrace, deadlineGrace = 750 * time.Millisecond, 10 * time.Second
)

// operation is one call's work on one release. It holds its context, since Helm passes none on.
type operation struct {
	*Client
	ctx  context.Context
	call Call
	spec spec
	// lingering ends a moment after ctx.
	lingering context.Context
	end       func()

	config    *action.Configuration
	kube      *kubeClient
	history   *history
	documents documents
}

// begin reads the release's history. The caller must end the operation.
func (c *Client) begin(ctx context.Context, call Call, s spec) (*operation, error) {
	op := &operation{Client: c, call: call, spec: s, documents: documents{}}
	var cancel context.CancelFunc
	if op.ctx, cancel = context.WithCancel(ctx); call.Timeout > 0 {
		cancel()
		op.ctx, cancel = context.WithTimeout(ctx, call.Timeout)
	}
	lingering, stop := context.WithCancel(context.WithoutCancel(ctx))
	unlinkCancel := context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, stop) })
	unlinkDeadline := context.AfterFunc(op.ctx, func() { time.AfterFunc(deadlineGrace, stop) })
	op.lingering = lingering
	op.history = &history{op: op, abort: cancel, stopBeating: func() {}}
	op.end = func() {
		op.history.stopBeating()
		unlinkCancel()
		unlinkDeadline()
		cancel()
		stop()
	}
	if err := op.connect(); err != nil {
		op.end()
		return nil, err
	}
	return op, nil
}

func (op *operation) connect() (err error) {
	ctx, cancel := op.step()
	defer cancel()
	if err = op.Cluster.Reach(ctx); err != nil {
		return err
	}
	if op.config, err = op.Helm.Configuration(op.lingering, op.spec.Namespace); err != nil {
		return err
	}
	op.kube = &kubeClient{Interface: op.config.KubeClient, operation: op}
	op.history.Driver = op.config.Releases.Driver
	op.config.KubeClient, op.config.Releases.Driver = op.kube, op.history
	if err = op.history.read(ctx); err != nil {
		return fmt.Errorf("cannot read the history of %s: %w", op, err)
	}
	return nil
}

// String names the release in a message.
func (op *operation) String() string {
	return fmt.Sprintf("release %q", op.spec.Namespace+"/"+op.spec.Name)
}

func (op *operation) timeout() time.Duration {
	return cmp.Or(op.call.Timeout, time.Duration(cmp.Or(op.spec.Timeout, defaultTimeout))*time.Second)
}

// step bounds one round of writes, or one wait: that is what timeout means in Helm.
func (op *operation) step() (context.Context, context.CancelFunc) {
	return context.WithTimeout(op.ctx, op.timeout())
}

func (op *operation) awaits() bool {
	return op.spec.Atomic || (!op.spec.SkipAwait && !op.Options.SkipAwait)
}

func (op *operation) waitStrategy() kube.WaitStrategy {
	if op.awaits() {
		return kube.StatusWatcherStrategy
	}
	return kube.HookOnlyStrategy
}

func (op *operation) waitsForJobs() bool { return op.spec.WaitForJobs && !op.spec.SkipAwait }

func asRevision(stored any) (*releasev1.Release, error) {
	revision, ok := stored.(*releasev1.Release)
	if !ok || revision == nil || revision.Info == nil || revision.Chart == nil || revision.Chart.Metadata == nil {
		return nil, fmt.Errorf("Helm has stored a revision in a form (%T) that this provider cannot read", stored) //nolint:staticcheck // Helm is a name.
	}
	return revision, nil
}
