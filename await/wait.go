package await

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
)

const (
	// lastCall is how long before its deadline a wait asks the server once more.
	lastCall = time.Second
	// inquest is how long a hopeless wait may spend on finding its causes.
	inquest = 1500 * time.Millisecond
	// lockout is how many checks a wait bears with being forbidden to see its object at all.
	lockout = 10
)

// goal is what a wait is for. Its methods never block: they look at what is
// known, and are called again when that changes or an alarm goes off.
type goal interface {
	judge(rules.Snapshot) rules.Verdict
	// explain may find that the wait is hopeless, and otherwise returns verdict.
	explain(s rules.Snapshot, verdict rules.Verdict) (rules.Verdict, []string)
}

// wait is one call of Ready or Gone.
type wait struct {
	*Waiter
	lookout

	req     Request
	started time.Time
	// explainAt is when the wait counts as slow.
	explainAt         time.Time
	failedAt, seenAt  time.Time
	lastCallAt, asked time.Time
	lastCalled        bool

	shown      Progress
	lastCauses []string
	statuses   map[string]bool
	advised    bool
	// logs keeps each container's last output in view while newer output is being read.
	logs map[string][]string
}

func (w *Waiter) newWait(req Request) *wait {
	now := time.Now()
	return &wait{Waiter: w, req: req, started: now, seenAt: now, explainAt: now.Add(w.options.ExplainAfter)}
}

// run is the one wait loop.
func (w *wait) run(ctx context.Context, g goal) (Result, error) {
	w.lookout = newLookout(w.hub)
	defer w.closeViews()
	w.follow(w.req)
	w.statuses, w.logs = map[string]bool{}, map[string][]string{}
	if deadline, ok := ctx.Deadline(); ok {
		w.lastCallAt = deadline.Add(-min(lastCall, time.Until(deadline)/2))
	}
	for {
		s := w.snapshot()
		verdict, causes := w.assess(g, s)
		if verdict.State == rules.Ready {
			return w.succeed(s.Object, verdict), nil
		}
		progress := w.describe(verdict, causes)
		stopping := ctx.Err() != nil || w.lifetime.Err() != nil
		switch {
		case verdict.State == rules.Failed && (stopping || w.explained()):
			return Result{Object: s.Object}, &Error{What: "the wait failed", Status: progress.Status, Causes: progress.Causes}
		case stopping:
			if state := w.subject.State(); w.lastCalled && state.Err == nil && state.Confirmed.Before(w.lastCallAt) {
				progress.Causes = append(progress.Causes, "the server did not answer the last check in time, so this may be out of date")
			}
			return Result{Object: s.Object}, w.interrupted(ctx, progress)
		}
		w.show(progress)
		w.sleep(ctx.Done(), w.lifetime.Done())
	}
}

func (w *wait) snapshot() rules.Snapshot {
	state := w.subject.State()
	s := rules.Snapshot{Object: state.Objects[0].Unstructured(), Gone: state.Gone, WaitFor: w.req.WaitFor}
	if !unread(w.req.Object) {
		s.Written = w.req.Object
	}
	return s
}

// unread reports whether obj is only a name, and not yet anything that the server said.
func unread(obj *unstructured.Unstructured) bool { return obj.GetResourceVersion() == "" }

func (w *wait) assess(g goal, s rules.Snapshot) (verdict rules.Verdict, causes []string) {
	if unread(s.Object) && !s.Gone {
		verdict.Message = "reading it"
	} else if verdict = g.judge(s); verdict.State == rules.Ready {
		return verdict, nil
	}
	if !w.lastCallAt.IsZero() && !w.lastCalled && w.reached(w.lastCallAt) {
		w.lastCalled, w.explainAt = true, w.started
		w.refreshViews()
	}
	if !s.Gone && (verdict.State == rules.Failed || w.reached(w.explainAt)) {
		verdict, causes = g.explain(s, verdict)
	}
	state := w.subject.State()
	if state.Err != nil {
		causes = append(causes, "cannot read it from the cluster: "+state.Err.Error())
	}
	if state.Denied {
		w.denied = w.req.Resource.Resource
	}
	if !state.Denied || !apierrors.IsForbidden(state.Err) {
		w.seenAt = time.Now()
	} else if w.reached(w.seenAt.Add(lockout * w.options.CheckAfter)) {
		verdict = rules.Verdict{State: rules.Failed, Message: "the object may be neither read nor watched; grant get on " + w.req.Resource.Resource}
	}
	return verdict, causes
}

// explained reports whether a hopeless wait has all the causes that it will get.
func (w *wait) explained() bool {
	if w.failedAt.IsZero() {
		w.failedAt = time.Now()
	}
	return !w.pending || w.reached(w.failedAt.Add(inquest))
}

// confirmed reports whether the server has vouched for the object since a time, and asks it to if not.
func (w *wait) confirmed(since time.Time) bool {
	if !w.subject.State().Confirmed.Before(since) {
		return true
	}
	if w.asked.Before(since) {
		w.asked = time.Now()
		w.subject.Refresh()
	}
	return false
}

func (w *wait) succeed(obj *unstructured.Unstructured, verdict rules.Verdict) Result {
	if verdict.Warning != "" {
		return Result{Object: obj, Warnings: []string{w.cleanLine(verdict.Warning)}}
	}
	return Result{Object: obj}
}

func (w *wait) interrupted(ctx context.Context, last Progress) *Error {
	err := &Error{What: "cancelled", Status: last.Status, Causes: last.Causes, Err: context.Canceled}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err.What = fmt.Sprintf("timed out after %s", time.Since(w.started).Round(time.Second))
		err.Err = context.DeadlineExceeded
	}
	return err
}
