package await

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/readywatch/pulumi-kubernetes/await/watch"
)

// gather is how long advisory changes collect before a wait looks at them, since pods change in bursts.
const gather = 100 * time.Millisecond

// lookout holds what a wait is looking at. Each pass of the loop asks for what
// it needs, and what it did not ask for is closed, so no goal tracks its views.
type lookout struct {
	source         *watch.Hub
	subject        *watch.View
	views          map[watch.Query]*sight
	urgent, casual chan struct{}

	// These describe the current pass.
	alarm   time.Time
	pending bool // a view that was asked for has not been read yet
	// denied names a resource that the verdict depends on, and that may not be watched.
	denied string
}

type sight struct {
	*watch.View

	wanted bool
}

func newLookout(hub *watch.Hub) lookout {
	return lookout{source: hub, views: map[watch.Query]*sight{}, urgent: make(chan struct{}, 1), casual: make(chan struct{}, 1)}
}

func signal(c chan struct{}) func() {
	return func() {
		select {
		case c <- struct{}{}:
		default:
		}
	}
}

func (l *lookout) follow(req Request) {
	l.subject = l.source.Follow(req.Resource, req.Object, signal(l.urgent))
}

// see returns what is known of a query so far.
func (l *lookout) see(q watch.Query) watch.State {
	view := l.views[q]
	if view == nil {
		changed := l.urgent
		if q.IsAdvisory() {
			changed = l.casual
		}
		view = &sight{View: l.source.Open(q, signal(changed))}
		l.views[q] = view
	}
	view.wanted = true
	state := view.State()
	l.pending = l.pending || !state.Synced && state.Err == nil
	return state
}

func forbidden(state watch.State) bool { return apierrors.IsForbidden(state.Err) }

// reached reports whether a time has come, and if not arranges for a pass when it does.
func (l *lookout) reached(t time.Time) bool {
	if time.Now().Before(t) {
		l.wakeAt(t)
		return false
	}
	return true
}

func (l *lookout) wakeAt(t time.Time) {
	if l.alarm.IsZero() || t.Before(l.alarm) {
		l.alarm = t
	}
}

// sleep ends a pass, and returns when there is a reason for another.
func (l *lookout) sleep(done, closed <-chan struct{}) {
	for q, view := range l.views {
		if !view.wanted {
			view.Close()
			delete(l.views, q)
		}
		view.wanted = false
	}
	l.wakeAt(time.Now().Add(time.Minute))
	timer := time.NewTimer(time.Until(l.alarm))
	defer timer.Stop()
	for casual := l.casual; ; casual = nil {
		select {
		case <-casual:
			timer.Reset(min(gather, time.Until(l.alarm)))
			continue
		case <-l.urgent:
		case <-timer.C:
		case <-done:
		case <-closed:
		}
		l.alarm, l.pending = time.Time{}, false
		return
	}
}

// refreshViews asks the server about all that the verdict depends on.
func (l *lookout) refreshViews() {
	l.subject.Refresh()
	for q, view := range l.views {
		if !q.IsAdvisory() {
			view.Refresh()
		}
	}
}

func (l *lookout) closeViews() {
	l.subject.Close()
	for _, view := range l.views {
		view.Close()
	}
}
