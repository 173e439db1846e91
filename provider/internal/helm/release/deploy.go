package release

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// deployment is an install or an upgrade.
type deployment struct {
	*operation
	inputs map[string]any
	// old is nil when the resource is being created.
	old   *State
	chart *helm.Chart
}

// Create installs a release and waits for it. If the release exists, its state
// is returned, even with an error. A preview returns no state.
func (c *Client) Create(ctx context.Context, call Call, inputs map[string]any) (*State, error) {
	return c.deploy(ctx, call, nil, inputs)
}

// Update upgrades a release, if anything calls for that, and waits for it. It returns as [Client.Create] does.
func (c *Client) Update(ctx context.Context, call Call, old *State, inputs map[string]any) (*State, error) {
	if within(call.IgnoreChanges, "version") {
		inputs = maps.Clone(inputs)
		inputs["version"] = old.Status.Version
	}
	return c.deploy(ctx, call, old, inputs)
}

func (c *Client) deploy(ctx context.Context, call Call, old *State, inputs map[string]any) (*State, error) {
	if value.HasUnknown(inputs) {
		return nil, nil
	}
	s, err := parseSpec(inputs)
	if err != nil {
		return nil, err
	}
	d := &deployment{inputs: inputs, old: old}
	if d.chart, err = c.chartFor(ctx, call.URN, s); err != nil {
		return nil, err
	}
	if d.operation, err = c.begin(ctx, call, s); err != nil {
		return nil, c.unlessOffline(ctx, call, d.chart, err)
	}
	defer d.end()
	switch {
	case d.settled() && call.Preview:
		return nil, nil
	case d.settled():
		state := *old
		state.Inputs = inputs
		return &state, nil
	case call.Preview:
		return nil, d.preview()
	}
	return d.run(ctx)
}

// settled reports whether the release is already as a new revision would make it.
func (d *deployment) settled() bool {
	last := d.history.last()
	return d.old != nil && len(repairs(d.call, d.old)) == 0 &&
		last != nil && last.Version == d.old.Status.Revision && last.Info.Status == common.StatusDeployed &&
		d.old.Status.Status == last.Info.Status.String() &&
		onlyInert(inputChanges(d.call, d.old, d.inputs)) && !d.edited(d.ctx, d.call, d.old, d.chart)
}

// installs reports whether there is nothing to upgrade.
func (d *deployment) installs() bool {
	last := d.history.last()
	return last == nil || last.Info.Status == common.StatusUninstalled || (d.old == nil && !unfinished(last, d.call.URN))
}

// nameFree refuses to install over a release that this resource does not own.
func (d *deployment) nameFree() error {
	switch last := d.history.last(); {
	case last == nil, !d.installs(), last.Info.Status == common.StatusUninstalled:
		return nil
	case last.Info.Status == common.StatusFailed && d.spec.Replace:
		return nil
	case underWay(last):
		return d.busy(last)
	default:
		return fmt.Errorf("%s exists already (revision %d, %s); choose another name, adopt it with the import resource option, "+
			"or if this is a replacement, set deleteBeforeReplace", d, last.Version, last.Info.Status)
	}
}

func (d *deployment) run(ctx context.Context) (*State, error) {
	if err := d.nameFree(); err != nil {
		return nil, err
	}
	installs, verb := d.installs(), "upgrade"
	if installs {
		verb = "install"
	} else if err := d.recover(); err != nil {
		return nil, object.Reword(err)
	}
	d.history.claims = d.old == nil
	previous := d.history.deployed()
	_, err := d.act(installs)
	if err == nil {
		err = d.history.failure
	}
	if d.history.own == 0 {
		return nil, fmt.Errorf("cannot %s %s: %w", verb, d, object.Reword(err))
	}
	state, unreadable := d.stateOf(d.history.last(), d.inputs, d.chart.Digest)
	if err = errors.Join(err, unreadable); err == nil {
		report.Statusf(ctx, "revision %d deployed", state.Status.Revision)
		return state, nil
	}
	err = fmt.Errorf("the %s of %s failed: %w", verb, d, object.Reword(err))
	if d.history.failure != nil || errors.Is(d.ctx.Err(), context.Canceled) {
		return state, err
	}
	return d.undo(ctx, installs, previous, state, err)
}

// undo does what atomic and cleanupOnFail ask for after a failure, in time of its own.
func (d *deployment) undo(ctx context.Context, installed bool, previous *releasev1.Release, failed *State, failure error) (*State, error) {
	rollsBack := d.spec.Atomic && !installed && previous != nil && d.old != nil
	uninstalls, cleans := d.spec.Atomic && installed, d.spec.CleanupOnFail && !installed
	if !rollsBack && !uninstalls && !cleans {
		return failed, failure
	}
	op, err := d.begin(ctx, d.call, d.spec)
	if err != nil {
		return failed, fmt.Errorf("%w\nand it could not be undone: %w", failure, err)
	}
	defer op.end()
	op.documents = d.documents
	if cleans {
		_, err = op.kube.removeAll(d.kube.created)
	}
	switch {
	case err != nil:
	case uninstalls:
		if err = op.uninstall(); err == nil && d.old == nil {
			return nil, fmt.Errorf("%w\nit has been uninstalled, because atomic is set", failure)
		}
	case rollsBack:
		if err = op.rollBack(previous.Version); err == nil {
			failure = fmt.Errorf("%w\nit has been rolled back to revision %d, because atomic is set", failure, previous.Version)
			failed, err = op.stateOf(op.history.last(), d.old.Inputs, d.old.digestOf(previous))
		}
	}
	if err != nil {
		failure = fmt.Errorf("%w\nand it could not be undone: %w", failure, object.Reword(err))
	}
	return failed, failure
}

// digestOf returns the stored digest, if it is that of a revision's chart.
func (s *State) digestOf(revision *releasev1.Release) string {
	if revision.Version != s.Status.Revision {
		return ""
	}
	return s.Digest
}
