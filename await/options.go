package await

import (
	"cmp"
	"time"
)

// Options configure a [Waiter]. The zero value is usable.
type Options struct {
	// Backlog is nil if the caller has no queue.
	Backlog Backlog
	// SkipCustomResources awaits custom resources only when they have WaitFor.
	SkipCustomResources bool
	// AllCustomResources awaits those that can have any status, and not only
	// those whose schema declares status.conditions. SkipCustomResources wins over it.
	AllCustomResources bool
	// HidePodLogs leaves containers' output out of messages.
	HidePodLogs bool
	// Redact masks secrets. It sees every message and log before that is cut or quoted.
	Redact func(string) string

	// ExplainAfter is how long a wait goes on before it looks for causes: 1 s.
	ExplainAfter time.Duration
	// CheckAfter is how long a watch may be quiet before the server is asked: 3 s.
	CheckAfter time.Duration
	// ControllerGrace is how long a custom resource waits for any controller to answer: 10 s.
	ControllerGrace time.Duration
	// A Service that nothing can back waits until the backlog has been quiet
	// for BacklogQuiet (1 s), and no longer than BacklogLimit (10 s).
	BacklogQuiet, BacklogLimit time.Duration
	// JamAfter is how long a blocked backlog goes without progress before it is a jam: 30 s.
	JamAfter time.Duration
}

// Backlog describes the caller's queue of work, on which a wait may depend.
type Backlog interface {
	// LastArrival returns when the caller last received work: now, while a write is in flight.
	LastArrival() time.Time
	// Blocked reports whether the caller can start nothing until a wait returns, with advice for the user.
	Blocked() (advice string, ok bool)
}

type noBacklog struct{}

func (noBacklog) LastArrival() time.Time  { return time.Time{} }
func (noBacklog) Blocked() (string, bool) { return "", false }

func (o Options) withDefaults() Options {
	if o.Backlog == nil {
		o.Backlog = noBacklog{}
	}
	if o.Redact == nil {
		o.Redact = func(text string) string { return text }
	}
	o.ExplainAfter = cmp.Or(o.ExplainAfter, time.Second)
	o.CheckAfter = cmp.Or(o.CheckAfter, 3*time.Second)
	o.ControllerGrace = cmp.Or(o.ControllerGrace, 10*time.Second)
	o.BacklogQuiet = cmp.Or(o.BacklogQuiet, time.Second)
	o.BacklogLimit = cmp.Or(o.BacklogLimit, 10*time.Second)
	o.JamAfter = cmp.Or(o.JamAfter, 30*time.Second)
	return o
}
