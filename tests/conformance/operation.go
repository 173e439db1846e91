package conformance

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
)

// hold is how long an operation must go on to count as waiting.
const hold = 2500 * time.Millisecond

// operation is a call to the provider that is under way. Its methods judge it.
type operation struct {
	t        *trial
	object   object
	resource *plugin.Resource
	began    time.Time

	// The rest may be read once done is closed.
	done  chan struct{}
	ended time.Time
	step  plugin.Step
	err   error
	// final is what the cluster held just after the call returned.
	final object
}

// up starts what `pulumi up` would do for an object.
func (t *trial) up(o object) *operation {
	return t.begin(o, func(op *operation) { op.step, op.err = op.resource.Up(o.Object) })
}

// destroy starts the deletion of an object that is in the state.
func (t *trial) destroy(o object) *operation {
	return t.begin(o, func(op *operation) { op.err = op.resource.Delete() })
}

func (t *trial) refresh(o object) *operation {
	return t.begin(o, func(op *operation) { op.err = op.resource.Refresh() })
}

// ensure brings an object up through the provider, and returns it.
func (t *trial) ensure(o object) object {
	t.up(o).succeeds()
	return o
}

// connect has the provider reach the cluster, so that what follows does not meet its start-up.
func (t *trial) connect() { t.ensure(t.configMap("first")) }

func (t *trial) begin(o object, call func(*operation)) *operation {
	p, name := t.provider(), strings.ToLower(o.GetKind())+"-"+o.GetName()
	resource := p.Resource(name)
	if stored := t.resources[name]; stored != nil {
		resource = stored.On(p)
	}
	resource.Timeout, t.resources[name] = t.timeout, resource
	t.mark()
	op := &operation{t: t, object: o, resource: resource, began: t.due, done: make(chan struct{})}
	go func() {
		defer close(op.done)
		call(op)
		op.ended = time.Now()
		op.final, _ = t.client(o).Get(t.ctx, o.GetName(), metav1.GetOptions{})
	}()
	return op
}

func (op *operation) over() bool {
	select {
	case <-op.done:
		return true
	default:
		return false
	}
}

// written returns once the server has accepted a write of this operation.
func (op *operation) written() *operation {
	accepted := faultproxy.Writes.And(func(r faultproxy.Request) bool {
		return r.Opened.After(op.began) && r.Status >= http.StatusOK && r.Status < http.StatusMultipleChoices
	})
	op.t.eventually(func() bool { return op.over() || len(op.t.proxy.Requests(accepted)) > 0 }, "nothing was written")
	return op
}

// waits requires the operation to go on for a while after its write.
func (op *operation) waits() *operation { return op.written().lasts(hold) }

// lasts requires the operation to go on for d more.
func (op *operation) lasts(d time.Duration) *operation {
	select {
	case <-op.done:
	case <-time.After(d):
	}
	if op.over() {
		op.t.expect(op.err == nil, "%s failed while it could still succeed: %v", op.object.GetKind(), op.err)
		op.t.failf("%s succeeded too early", op.object.GetKind())
	}
	return op
}

// after makes a change to the cluster.
func (op *operation) after(change func()) *operation {
	change()
	return op
}

// ends waits for a verdict that is due.
func (op *operation) ends() *operation {
	receive(op.t, op.done, "stuck: no verdict on "+op.object.GetKind())
	op.t.verdictAt(op.ended)
	return op
}

func (op *operation) succeeds() *operation {
	op.t.expect(op.ends().err == nil, "%s failed: %v", op.object.GetKind(), op.err)
	return op
}

// succeedsAt requires success when the object shows every fragment, and no sooner.
func (op *operation) succeedsAt(fragments ...string) *operation {
	op.t.reaches(op.object, fragments...)
	return op.succeeds().left(fragments...)
}

// left requires that the object showed every fragment when the operation returned.
func (op *operation) left(fragments ...string) *operation {
	op.t.expect(shows(state(op.final), fragments), "returned before the object had %s: %s", fragments, state(op.final))
	return op
}

// deleted requires a deletion to succeed, and the object to be gone by then.
func (op *operation) deleted() {
	op.t.expect(op.succeeds().final == nil, "returned before the object was gone")
}

// fails requires an error that mentions every fact.
func (op *operation) fails(facts ...string) *operation {
	op.t.expect(op.ends().err != nil, "%s succeeded, and should have failed", op.object.GetKind())
	op.t.expect(mentions(op.err.Error(), facts...), "the error does not mention %q: %v", facts, op.err)
	return op
}

// failsAt requires an error once the object shows a fragment.
func (op *operation) failsAt(fragment string, facts ...string) {
	op.t.reaches(op.object, fragment)
	op.fails(facts...).tracked()
}

// timesOut requires an error at its customTimeouts, or else after [limit], and no sooner.
func (op *operation) timesOut(facts ...string) *operation {
	const slack = time.Second // a provider may keep a little of the limit to report in
	limit := cmp.Or(op.resource.Timeout, limit)
	op.t.due = op.began.Add(limit)
	op.t.sleep(time.Until(op.t.due))
	took := op.fails(facts...).ended.Sub(op.began)
	op.t.expect(took > limit-slack, "gave up after %s of %s: %v", took.Round(time.Millisecond), limit, op.err)
	return op
}

// tracked requires an object that exists to be in the state.
func (op *operation) tracked() *operation {
	op.t.expect(op.final == nil || op.resource.ID != "", "the %s exists, but is not in the state", op.object.GetKind())
	return op
}

// cancelled interrupts the run, and requires the operation to fail and to keep its object in the state.
func (op *operation) cancelled() *operation {
	op.t.mark()
	op.t.must(op.t.provider().Cancel())
	return op.fails().tracked()
}
