package conformance

import (
	"math/rand/v2"
	"net/http"
	"time"

	fp "github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const (
	// storm is more requests than any one operation has reason to make.
	storm           = 500
	deadWatchTarget = 5 * time.Second
)

// fault is something wrong between the provider and the cluster. Each is tried
// during a wait, a write and a deletion.
type fault struct {
	name   string
	target time.Duration
	// setUp runs before the provider starts.
	setUp func(t *trial)
	// strike runs in the middle of a wait or deletion, and just before a write.
	strike func(t *trial) (lift func())
	// lasts is how long after the strike it is lifted. Zero means never.
	lasts time.Duration
}

var faults = []fault{
	{name: "503-for-15s", target: 3 * time.Second, lasts: 15 * time.Second, strike: func(t *trial) func() {
		defer t.proxy.EndWatches()
		return t.proxy.Inject(fp.All, fp.Status(http.StatusServiceUnavailable))
	}},
	{name: "silent-connections", target: 12 * time.Second, strike: silence},
	{name: "silent-connections-http1", setUp: http1Only, strike: silence},
	{name: "silent-network-for-10s", lasts: 10 * time.Second, strike: func(t *trial) func() { return t.proxy.Blackhole() }},
	{name: "dead-watches", target: deadWatchTarget, strike: (*trial).killWatches},
	{name: "unanswered-watches", setUp: func(t *trial) { t.proxy.Inject(fp.Watches, fp.Hang) }},
	{name: "refused-for-5s", lasts: 5 * time.Second, strike: func(t *trial) func() {
		listen := t.proxy.Refuse()
		return func() { t.must(listen()) }
	}},
	{name: "429-for-5s", lasts: 5 * time.Second, strike: func(t *trial) func() {
		defer t.proxy.EndWatches()
		return t.proxy.Inject(fp.All, fp.RetryAfter(1, fp.Status(http.StatusTooManyRequests)))
	}},
	{name: "410-for-5s", lasts: 5 * time.Second, strike: func(t *trial) func() {
		defer t.proxy.EndWatches()
		return t.proxy.Inject(resumedWatches, fp.Expired)
	}},
	{name: "no-list-or-watch-permission", setUp: forbid("list", "watch")},
	{name: "no-watch-permission", setUp: forbid("watch")},
	{name: "expired-token", setUp: (*trial).useCredentialPlugin, strike: (*trial).expireToken},
	{name: "stale-list", strike: forceRelist, setUp: func(t *trial) {
		t.given(t.configMap("long-ago"))
		t.serveListsAsOf(t.live(t.configMap("long-ago")))
	}},
	{name: "endless-streaming-list", strike: forceRelist, setUp: func(t *trial) { t.proxy.Tamper(fp.StreamingLists, fp.DropBookmarks) }},
	{name: "late-and-doubled-events", setUp: func(t *trial) {
		t.proxy.Tamper(fp.Watches, fp.Lag(200*time.Millisecond))
		t.proxy.Tamper(fp.Watches, fp.Duplicate)
	}},
	{name: "http1-only", setUp: http1Only},
	{name: "broken-aggregated-api", setUp: func(t *trial) { t.proxy.Inject(fp.All, fp.BrokenAPI("metrics.k8s.io")) }},
}

// killWatches has every watch, open or yet to be, deliver nothing.
func (t *trial) killWatches() (lift func()) { return t.proxy.Tamper(fp.Watches, fp.Drop) }

func silence(t *trial) func() {
	t.proxy.Silence()
	return nil
}

func http1Only(t *trial) { t.proxy.HTTP1Only() }

func forbid(verbs ...string) func(*trial) {
	return func(t *trial) { t.proxy.Inject(fp.Verb(verbs...), fp.Status(http.StatusForbidden)) }
}

// resumedWatches are those that can be too old. A streaming list starts afresh.
var resumedWatches = fp.Watches.And(fp.Not(fp.StreamingLists))

// forceRelist ends the watches, and has the server forget the versions that the next ones resume from.
func forceRelist(t *trial) func() {
	defer t.proxy.EndWatches()
	return t.proxy.Inject(resumedWatches.First(max(1, t.proxy.OpenWatches())), fp.Expired)
}

// serveListsAsOf acts as a server without streaming lists whose cache stopped when o was last written.
func (t *trial) serveListsAsOf(o object) {
	t.proxy.Inject(fp.StreamingLists, fp.Status(http.StatusUnprocessableEntity))
	t.proxy.Inject(fp.CachedLists, fp.AsOf(o.GetResourceVersion()))
}

func faultScenarios() (scenarios []Scenario) {
	for _, f := range faults {
		add := func(phase string, run func(*trial)) {
			scenarios = append(scenarios, Scenario{Name: "fault/" + f.name + "/" + phase, Target: f.target, run: func(t *trial) {
				if f.setUp != nil {
					f.setUp(t)
				}
				run(t)
				requests := len(t.proxy.Requests(fp.All))
				t.expect(requests < storm, "it made %d requests", requests)
			}})
		}
		add("wait", f.duringWait)
		add("write", f.duringWrite)
		add("delete", f.duringDeletion)
	}
	return scenarios
}

// begin strikes, and returns a function that sees out a fault that ends.
func (f fault) begin(t *trial) (end func()) {
	if f.strike == nil {
		return func() {}
	}
	lift, until := f.strike(t), time.Now().Add(f.lasts)
	return func() {
		if f.lasts > 0 {
			t.sleep(time.Until(until))
			lift()
			t.mark()
		}
	}
}

// bite is how long a fault has to draw a wrong verdict before the right one falls due.
const bite = time.Second

// outOfStep varies the bite, so that times do not depend on one phase of a provider's timers.
func outOfStep() time.Duration { return bite + rand.N(3*time.Second) } //nolint:gosec // It is only a delay.

func (f fault) duringWait(t *trial) {
	op := t.up(t.deployment(tc.ImageHeld)).waits()
	end := f.begin(t)
	op.lasts(outOfStep()).after(t.release)
	t.reaches(op.object, rolledOut(1, 1)...)
	op.after(end).succeeds()
}

func (f fault) duringWrite(t *trial) {
	t.connect()
	end := f.begin(t)
	op := t.up(t.deployment(tc.ImageReady)).after(end).written()
	if !op.over() { // the rollout's time is the cluster's, not the provider's
		due, written := t.due, time.Now()
		t.reaches(op.object, rolledOut(1, 1)...)
		t.due = due.Add(time.Since(written))
	}
	op.succeeds().left(rolledOut(1, 1)...).tracked()
}

func (f fault) duringDeletion(t *trial) {
	op := t.destroy(t.ensure(t.deployment(tc.ImageReady, pinned))).waits()
	end := f.begin(t)
	t.unpin(op.lasts(outOfStep()).object)
	op.after(end).deleted()
}
