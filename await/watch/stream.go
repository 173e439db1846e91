package watch

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	// linger keeps a shared watch open for the next wait.
	linger = 2 * time.Second
	// distrust is how long checks are more frequent after one has found a watch wanting.
	distrust = 15 * time.Second
)

type streamKey struct {
	scope
	index               index
	unwatched, advisory bool
}

// stream is the views that share a watch, or would if they were watched.
type stream struct {
	streamKey

	hub   *Hub
	views map[string][]*View
	used  time.Time

	// stop is nil until the watch is started.
	stop context.CancelFunc
	// The watch has delivered everything after origin, up to position. That is
	// empty when the server has forgotten it.
	origin, position string
	// drop ends the current request, which was made at opened.
	drop   context.CancelFunc
	opened time.Time

	broken, denied bool
	suspect        time.Time

	sweeping bool
	crowded  time.Time
}

// start begins to watch after a version, and reports false if there is no need.
func (s *stream) start(version string) bool {
	if s.unwatched || s.stop != nil {
		return false
	}
	ctx, stop := context.WithCancel(s.hub.ctx)
	s.stop, s.origin, s.position = stop, version, version
	s.hub.spawn(func() { s.run(ctx) })
	return true
}

// interval returns how long a view may go without word from the server.
func (s *stream) interval() time.Duration {
	quiet, trusted := s.hub.quiet, !s.unwatched && !s.broken && time.Since(s.suspect) > distrust
	switch {
	case trusted && s.advisory:
		return 2 * quiet
	case trusted:
		return quiet
	case s.unwatched || s.advisory:
		return quiet / 2
	}
	return quiet / 3
}

// hasten brings the checks forward, once the watch is in doubt.
func (s *stream) hasten() {
	latest := time.Now().Add(s.interval())
	s.each(func(v *View) {
		if v.err == nil && v.due.After(latest) {
			v.due = latest
		}
	})
}

// missed records that a check found what the watch should have delivered.
func (s *stream) missed() {
	if s.unwatched {
		return
	}
	s.suspect = time.Now()
	s.hasten()
	if s.drop != nil && time.Since(s.opened) > time.Second {
		s.drop()
	}
}

// report records the outcome of opening the watch, or the error that ended it.
func (s *stream) report(err error) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
		s.position = ""
	}
	wasDenied := s.denied
	s.broken, s.denied = err != nil, apierrors.IsForbidden(err)
	if s.broken {
		s.hasten()
	}
	if s.denied && !wasDenied {
		s.each(func(v *View) { v.changed() })
	}
}

func (s *stream) each(visit func(*View)) {
	for _, views := range s.views {
		for _, v := range views {
			visit(v)
		}
	}
}

// idle reports whether the stream has no further use.
func (s *stream) idle(now time.Time) bool {
	shared := s.stop != nil && s.index != whole && s.fields == ""
	return len(s.views) == 0 && (!shared || now.Sub(s.used) > linger)
}

// deliver passes an event to the views that want it, and keeps nothing else.
func (s *stream) deliver(item any, deleted bool) error {
	obj := item.(*Object) //nolint:forcetypeassert // The reflector checks the type.
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.advance(obj.ResourceVersion)
	for _, v := range s.views[s.index.keyOf(obj)] {
		own := *obj
		v.observe(&own, deleted)
	}
	return nil
}

func (s *stream) advance(version string) {
	if s.position != "" && after(version, s.position) {
		s.position = version
	}
}

// A stream is its reflector's store.

func (s *stream) Add(obj any) error           { return s.deliver(obj, false) }
func (s *stream) Update(obj any) error        { return s.deliver(obj, false) }
func (s *stream) Delete(obj any) error        { return s.deliver(obj, true) }
func (s *stream) Replace([]any, string) error { return nil }
func (s *stream) Resync() error               { return nil }

func (s *stream) Bookmark(version string) error {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.advance(version)
	return nil
}
