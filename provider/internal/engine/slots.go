package engine

import (
	"fmt"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
)

// Slots infers from the engine's calls whether its --parallel slots are full.
//
// The engine checks resources one at a time, and checks the next only when a
// slot has taken the last. So a resource that was checked and never written is
// either queued, or unchanged and the last that the engine had. The zero value
// is ready, and safe for concurrent use.
type Slots struct {
	mu      sync.Mutex
	arrived time.Time
	// queued is the resource last checked, until its operation begins.
	queued    urn.URN
	unchanged bool
	// held counts operations under way, and writing those that are not waiting yet.
	held, writing int
	// known is how many slots the engine has shown that it has.
	known int
}

// Checked records that the engine checked a resource.
func (s *Slots) Checked(resource urn.URN) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queued != "" && s.queued != resource {
		s.known = max(s.known, s.held+1)
	}
	s.arrived, s.queued, s.unchanged = time.Now(), resource, false
}

// Unchanged records that a resource needs no write, as far as its diff shows.
func (s *Slots) Unchanged(resource urn.URN) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queued == resource {
		s.unchanged = true
	}
}

// Hold records that an operation has taken a slot. Call written when it starts
// to wait, and release when it returns.
func (s *Slots) Hold(resource urn.URN) (written, release func()) {
	s.change(func() {
		s.held++
		s.writing++
		s.known = max(s.known, s.held)
		if s.queued == resource {
			s.queued = ""
		}
	})
	written = sync.OnceFunc(func() { s.change(func() { s.writing-- }) })
	return written, func() {
		written()
		s.change(func() { s.held-- })
	}
}

// change applies an update that shows the engine at work. A slot that is
// released counts, because what depends on its resource arrives next.
func (s *Slots) change(update func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arrived = time.Now()
	update()
}

// LastArrival says when the engine last sent work: now, while a write is in flight.
func (s *Slots) LastArrival() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writing > 0 {
		return time.Now()
	}
	return s.arrived
}

// Blocked reports whether the engine can start nothing until an operation
// returns, with advice for the user.
func (s *Slots) Blocked() (advice string, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queued == "" || (s.unchanged && s.held < s.known) {
		return "", false
	}
	return fmt.Sprintf("The engine's --parallel slots are full, and %s %q is queued behind them. "+
		"If this resource needs one that is not written yet, name that one in its dependsOn.",
		s.queued.Type().Name(), s.queued.Name()), true
}
