package faultproxy

import (
	"slices"
	"sync"
)

// rules holds the faults of one sort that are switched on.
type rules[F any] struct {
	mu     sync.Mutex
	active []*rule[F]
}

type rule[F any] struct {
	match Match
	fault F
}

func (rs *rules[F]) add(match Match, fault F) (lift func()) {
	added := &rule[F]{match, fault}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.active = append(rs.active, added)
	return func() {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		rs.active = slices.DeleteFunc(rs.active, func(r *rule[F]) bool { return r == added })
	}
}

// innermostFirst returns the faults that match req, in the order in which to wrap them.
func (rs *rules[F]) innermostFirst(req Request) []F {
	rs.mu.Lock()
	active := slices.Clone(rs.active)
	rs.mu.Unlock()

	var faults []F
	for _, r := range slices.Backward(active) {
		if r.match(req) {
			faults = append(faults, r.fault)
		}
	}
	return faults
}
