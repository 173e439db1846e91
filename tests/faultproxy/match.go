package faultproxy

import (
	"slices"
	"sync/atomic"
	"time"
)

// A Match selects requests. It may be called concurrently.
type Match func(Request) bool

// Common matches.
var (
	All     Match = func(Request) bool { return true }
	DryRuns Match = func(r Request) bool { return r.DryRun }
	// Writes are the requests that can change the cluster, so not dry runs.
	Writes  = Verb("create", "update", "patch", "delete", "deletecollection").And(Not(DryRuns))
	Watches = Verb("watch")
	// StreamingLists are watches that begin with the current state.
	StreamingLists = Watches.And(Param("sendInitialEvents", "true"))
	// CachedLists are the lists whose client has agreed to an answer of any age.
	CachedLists = Verb("list").And(Param("resourceVersion", "0"))
)

// Verb matches any of the given RBAC verbs.
func Verb(verbs ...string) Match {
	return func(r Request) bool { return slices.Contains(verbs, r.Verb) }
}

// Resource matches any of the given plural names, in any group.
func Resource(plurals ...string) Match {
	return func(r Request) bool { return slices.Contains(plurals, r.Resource) }
}

// Param matches a query parameter's value.
func Param(name, value string) Match {
	return func(r Request) bool { return r.Query.Get(name) == value }
}

// Bearer matches the requests that present token.
func Bearer(token string) Match {
	return func(r Request) bool { return r.Token == token }
}

// OpenedBefore matches the requests that arrived before t.
func OpenedBefore(t time.Time) Match {
	return func(r Request) bool { return r.Opened.Before(t) }
}

// Not matches what m does not.
func Not(m Match) Match {
	return func(r Request) bool { return !m(r) }
}

// And matches what both m and other do.
func (m Match) And(other Match) Match {
	return func(r Request) bool { return m(r) && other(r) }
}

// First matches only the first n times that m does.
func (m Match) First(n int) Match {
	var seen atomic.Int64
	return func(r Request) bool { return m(r) && seen.Add(1) <= int64(n) }
}
