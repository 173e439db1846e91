package await_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/await/link"
	fp "github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// A fault strikes during a wait. One that passes returns its end.
type fault struct {
	http1  bool
	strike func(*fp.Proxy) (end func())
}

func lasting(strike func(*fp.Proxy)) fault {
	return fault{strike: func(p *fp.Proxy) func() { strike(p); return nil }}
}

func outage(with fp.Fault) fault {
	return fault{strike: func(p *fp.Proxy) func() { defer p.Cut(); return p.Inject(fp.All, with) }}
}

var faults = map[string]fault{
	"deaf watches":             lasting(func(p *fp.Proxy) { p.Tamper(fp.Watches, fp.Drop) }),
	"hanging watches":          lasting(func(p *fp.Proxy) { p.Inject(fp.Watches, fp.Hang); p.EndWatches() }),
	"silent connections":       lasting((*fp.Proxy).Silence),
	"silent HTTP1 connections": {http1: true, strike: lasting((*fp.Proxy).Silence).strike},
	"410":                      lasting(func(p *fp.Proxy) { p.Inject(fp.Watches, fp.Expired); p.EndWatches() }),
	"no list or watch":         lasting(func(p *fp.Proxy) { p.Inject(fp.Verb("list", "watch"), fp.Status(403)); p.EndWatches() }),
	"503":                      outage(fp.Status(503)),
	"429":                      outage(fp.RetryAfter(1, fp.Status(429))),
	"401":                      outage(fp.Status(401)),
	"refused": {strike: func(p *fp.Proxy) func() {
		listen := p.Refuse()
		return func() { _ = listen() } // if it fails, the wait is stuck and says why
	}},
}

// endure makes an object ready under a fault, and returns how long after both the wait ended.
func (r *rig) endure(f fault, duration time.Duration) time.Duration {
	if f.http1 {
		r.proxy.HTTP1Only()
	}
	w := r.ready(ingress("web")).says("backend Service")
	end := f.strike(r.proxy)
	r.setStatus(w.written, address)
	if end != nil {
		time.Sleep(duration)
		end()
	}
	from := time.Now()
	w.succeeds()
	return max(w.ended.Sub(from), 0)
}

func TestWaitsOutliveFaults(t *testing.T) {
	t.Parallel()
	for name, f := range faults {
		t.Run(name, func(t *testing.T) { parallelRig(t, await.Options{}).endure(f, 2*time.Second) })
	}
}

func TestAWatchRecoversWithoutTheChecks(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"503", "429", "refused", "410"} {
		t.Run(name, func(t *testing.T) {
			parallelRig(t, await.Options{CheckAfter: forever}).endure(faults[name], time.Second)
		})
	}
}

func TestADifferenceReopensTheWatch(t *testing.T) {
	r := parallelRig(t, await.Options{ExplainAfter: forever})
	w := r.ready(ingress("web"))
	tc.Eventually(t, "it watches", func() bool { return r.proxy.OpenWatches() == 1 })
	r.proxy.Tamper(fp.OpenedBefore(time.Now()), fp.Drop)
	w.outlasts(pause)
	r.write(ingress("web", tc.Label("changed", "unseen")))
	tc.Eventually(t, "it watches again", func() bool { return r.sent(fp.Watches) > 1 })
	r.proxy.Inject(fp.Verb("get"), fp.Status(503))
	r.setStatus(w.written, address)
	w.succeeds()
}

func TestAChangeBeforeJoiningASharedWatchIsNotLost(t *testing.T) {
	r := parallelRig(t, await.Options{CheckAfter: forever, ExplainAfter: forever})
	first, keeper := r.ready(ingress("first")), r.ready(ingress("keeper"))
	late := r.write(ingress("late"))
	r.setStatus(late, address)
	r.setStatus(first.written, address)
	first.succeeds()

	r.start(t.Context(), r.Ready, await.Request{Object: late}).succeeds()
	keeper.says()
	assert.Zero(t, r.sent(fp.Verb("list")))
}

func TestTheServerIsAskedBeforeATimeout(t *testing.T) {
	r := parallelRig(t, await.Options{CheckAfter: forever, ExplainAfter: forever})
	r.proxy.Tamper(fp.Watches, fp.Drop)
	written := r.write(ingress("web"))
	r.setStatus(written, address)
	r.start(nearDeadline{t.Context(), time.Now().Add(2 * time.Second)}, r.Ready, await.Request{Object: written}).succeeds()
}

func TestATimeoutOwnsUpToAServerThatHasNotAnswered(t *testing.T) {
	r := parallelRig(t, await.Options{})
	r.proxy.Inject(fp.All, fp.Hang)
	request := await.Request{Object: r.write(ingress("web"))}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	r.start(ctx, r.Ready, request).fails("timed out", "answer")
}

func TestAnObjectThatMayNotBeSeenFailsTheWait(t *testing.T) {
	r := parallelRig(t, await.Options{CheckAfter: brief})
	r.proxy.Inject(fp.All, fp.Status(403))
	r.ready(ingress("web")).fails("grant get on ingresses", "Forbidden")
}

// nearDeadline announces a deadline but does not enforce it, so that a loaded machine cannot miss it.
type nearDeadline struct {
	context.Context

	at time.Time
}

func (d nearDeadline) Deadline() (time.Time, bool) { return d.at, true }

func TestWithOnlyGetWaitsPollAndHintOnce(t *testing.T) {
	r := parallelRig(t, await.Options{})
	r.proxy.Inject(fp.Verb("list", "watch"), fp.Status(403))
	waits := []*running{r.ready(tc.Deployment(here, "a", tc.ImageHeld, 1)), r.ready(tc.Pod(here, "b", tc.ImageHeld)), r.ready(tc.Service(here, "a"))}
	hints := func() (all []string) {
		for _, w := range waits {
			_, _, hints := w.said()
			all = append(all, hints...)
		}
		return all
	}
	tc.Eventually(t, "it hints", func() bool { return len(hints()) > 0 })
	r.release()
	for _, w := range waits {
		w.succeeds()
	}
	require.Len(t, hints(), 1)
	assert.Contains(t, hints()[0], "Grant list and watch on")
}

func TestQuietWaitsShareTheirWatchAndTheirChecks(t *testing.T) {
	t.Parallel()
	for name, edits := range map[string][]tc.Edit{"labelled": {tc.Label("stack", "ours")}, "crowded": nil} {
		t.Run(name, func(t *testing.T) {
			r := parallelRig(t, await.Options{ExplainAfter: forever})
			r.proxy.Tamper(fp.Watches, fp.Drop)
			for i := range 30 {
				r.write(ingress(fmt.Sprint("neighbour-", i)))
			}
			var waits []*running
			for i := range 10 {
				waits = append(waits, r.ready(ingress(fmt.Sprint("ours-", i), edits...)).says("no address"))
			}
			tc.Eventually(t, "they are checked", func() bool { return r.sent(fp.Verb("list")) > len(edits) })
			assert.Equal(t, 1, r.sent(fp.Watches))
			for _, w := range waits {
				r.setStatus(w.written, address)
			}
			for _, w := range waits {
				w.succeeds()
			}
			for _, list := range r.proxy.Requests(fp.Verb("list")) {
				assert.NotEmpty(t, list.Query.Get("limit"), list)
				assert.Equal(t, edits != nil, list.Query.Get("labelSelector") == "stack in (ours)", list)
			}
		})
	}
}

func TestNeighboursAreNeverListed(t *testing.T) {
	r := parallelRig(t, await.Options{})
	deployment, service := r.ready(tc.Deployment(here, "web", tc.ImageUnready, 1)), r.ready(tc.Service(here, "web"))
	deployment.says("probe")
	cluster.Node().Treat(r.ns, tc.ImageUnready, tc.ImageReady)
	deployment.succeeds()
	service.succeeds()
	for _, request := range r.proxy.Requests(fp.Verb("list", "watch")) {
		narrow := request.Query.Has("labelSelector") || request.Query.Has("fieldSelector")
		changesOnly := request.Verb == "watch" && request.Resource != "pods"
		assert.True(t, narrow || changesOnly, request)
		assert.False(t, request.Query.Has("sendInitialEvents") || request.Query.Get("resourceVersion") == "0", request)
		assert.Equal(t, request.Verb == "watch", request.Query.Has("resourceVersion"), request)
	}
}

// Not parallel, so that the only new goroutines are its own.
func TestAWaiterWithNoWaitsRunsNothing(t *testing.T) {
	r := newRig(t, await.Options{})
	before := goleak.IgnoreCurrent()
	l, err := link.New(cluster.Config())
	require.NoError(t, err)
	r.Waiter, err = await.New(l, await.Options{ExplainAfter: time.Millisecond})
	require.NoError(t, err)

	w := r.ready(tc.Deployment(here, "web", tc.ImageUnready, 1)).says("probe")
	cluster.Node().Treat(r.ns, tc.ImageUnready, tc.ImageReady)
	w.succeeds()

	tc.Eventually(t, "its goroutines have ended", func() bool {
		l.Close() // idle connections are the link's
		return goleak.Find(before) == nil
	})
}
