package await

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/await/link"
	"github.com/readywatch/pulumi-kubernetes/await/rules"
	"github.com/readywatch/pulumi-kubernetes/await/watch"
)

// Request describes a wait.
type Request struct {
	Resource schema.GroupVersionResource
	// Object is the server's response to the write. It is never modified. One
	// that has only its kind, namespace and name stands for whatever has that name now.
	Object *unstructured.Unstructured
	// WaitFor replaces the rule of the object's kind.
	WaitFor []rules.Expectation
	// Group is shared by objects that belong together; see [Waiter.Expect].
	Group string
	// OnProgress is called on the waiting goroutine, and only when something has changed.
	OnProgress func(Progress)
}

// Progress is where a wait stands.
type Progress struct {
	// Status is one line, such as "3/5 updated pods available".
	Status string
	// Causes say what is wrong. Lines after the first quote a container's output.
	Causes []string
	// Hint is advice that is given once, and deserves a warning.
	Hint string
}

// Result is how a wait ended.
type Result struct {
	// Object is the newest state that was seen, whole, also after an error. It may be the request's.
	Object *unstructured.Unstructured
	// Warnings say why an object passed without being usable.
	Warnings []string
}

// Waiter runs waits on one cluster, and shares watches among them. It is safe for concurrent use.
type Waiter struct {
	options  Options
	hub      *watch.Hub
	lifetime context.Context
	stop     context.CancelFunc

	workloads workloads
	customs   customKinds
	// progressed is when any wait last began or got further.
	progressed atomic.Pointer[time.Time]
	hinted     atomic.Bool
}

// New returns a waiter. It makes no request and starts no goroutine until a wait needs one.
func New(l *link.Link, o Options) (*Waiter, error) {
	o = o.withDefaults()
	hub, err := watch.NewHub(l, o.CheckAfter)
	if err != nil {
		return nil, err
	}
	w := &Waiter{options: o, hub: hub}
	w.lifetime, w.stop = context.WithCancel(context.Background())
	return w, nil
}

// Close cancels the waits and ends their watches. It leaves the link open.
func (w *Waiter) Close() {
	w.stop()
	w.hub.Close()
}

// Ready waits until the object is ready. It makes no request if the object is
// ready as written, or its kind has no rule. Errors are of type [*Error].
func (w *Waiter) Ready(ctx context.Context, req Request) (Result, error) {
	wait := w.newWait(req)
	custom := len(req.WaitFor) == 0 && rules.IsCustom(req.Object)
	if custom && w.options.SkipCustomResources {
		return Result{Object: req.Object}, nil
	}
	verdict := rules.Judge(rules.Snapshot{Object: req.Object, Written: req.Object, WaitFor: req.WaitFor})
	if verdict.State == rules.Ready && (!unread(req.Object) || !rules.HasRule(req.Object) && len(req.WaitFor) == 0) {
		return wait.succeed(req.Object, verdict), nil
	}
	if custom && !rules.HasRule(req.Object) {
		switch status, err := w.customs.statusOf(ctx, w.hub, req); {
		case err != nil:
			return Result{Object: req.Object}, wait.interrupted(ctx, Progress{Status: w.clean("reading its schema: " + err.Error())})
		case status == noStatus, status == otherStatus && !w.options.AllCustomResources:
			return Result{Object: req.Object}, nil
		}
	}
	w.workloads.awaiting(req.Object)
	result, err := wait.run(ctx, &readiness{wait: wait})
	w.workloads.awaited(req.Object, err)
	return result, err
}

// Gone waits until the object has been deleted, or another has its name.
// Errors are of type [*Error].
func (w *Waiter) Gone(ctx context.Context, req Request) (Result, error) {
	w.workloads.forget(req.Object)
	wait := w.newWait(req)
	return wait.run(ctx, &deletion{wait: wait})
}

// Wrote records the response to a write, awaited or not, so that Services know what can back them.
func (w *Waiter) Wrote(obj *unstructured.Unstructured) {
	w.workloads.wrote(obj)
	w.customs.wrote(obj)
}

// Expect records that obj is going to be written as part of a group. A Service
// of that group that selects its pods draws no warning for coming first.
func (w *Waiter) Expect(group string, obj *unstructured.Unstructured) {
	w.workloads.expect(group, obj)
}

// Judge gives the verdict on one object, with no I/O. What only other objects
// could decide passes, and so does a custom resource without waitFor.
func Judge(obj *unstructured.Unstructured, waitFor []rules.Expectation) rules.Verdict {
	if len(waitFor) == 0 && rules.IsCustom(obj) {
		return rules.Verdict{State: rules.Ready}
	}
	verdict := rules.Judge(rules.Snapshot{Object: obj, WaitFor: waitFor})
	if verdict.Needs != rules.Progress {
		return rules.Verdict{State: rules.Ready}
	}
	return verdict
}
