package watch

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/flowcontrol"
)

const (
	tick = 100 * time.Millisecond
	// settle lets a burst of wake-ups share one pass over the views.
	settle = 2 * time.Millisecond
	never  = 24 * time.Hour
)

// lane bounds a class of reads: how many run at once, and how many a second may be mere checks.
type lane struct {
	free   int
	budget flowcontrol.PassiveRateLimiter
}

func newLane(concurrent, perSecond int) *lane {
	return &lane{concurrent, flowcontrol.NewTokenBucketPassiveRateLimiter(float32(perSecond), 2*perSecond)}
}

// launch runs a read if the lane has room for it. The caller holds mu.
func (h *Hub) launch(advisory, urgent bool, read func()) bool {
	l := h.essential
	if advisory {
		l = h.advisory
	}
	if l.free == 0 || !urgent && !l.budget.TryAccept() {
		return false
	}
	l.free--
	h.spawn(func() {
		read()
		h.mu.Lock()
		defer h.mu.Unlock()
		if l.free++; l.free == 1 {
			h.wake()
		}
	})
	return true
}

// checkLoop starts the reads that are due, for as long as there are streams.
func (h *Hub) checkLoop() {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for h.dispatch() {
		time.Sleep(settle)
		select {
		case <-ticker.C:
		case <-h.kick:
		case <-h.ctx.Done():
			return
		}
	}
}

func (h *Hub) dispatch() (more bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	var due []*View
	for key, s := range h.streams {
		if s.idle(now) {
			if delete(h.streams, key); s.stop != nil {
				s.stop()
			}
			continue
		}
		batched := s.sweepable(now)
		s.each(func(v *View) {
			switch {
			case v.reading || v.due.After(now):
			case batched && v.synced && !v.urgent:
				s.startSweep()
			default:
				due = append(due, v)
			}
		})
	}
	slices.SortFunc(due, func(a, b *View) int { return a.due.Compare(b.due) })
	for _, v := range due {
		if urgent := v.urgent; h.launch(v.query.advisory, urgent, func() { v.read(urgent) }) {
			v.reading, v.urgent = true, false
		}
	}
	h.checking = len(h.streams) > 0
	return h.checking
}

// read asks the server for the view's objects. Unless it is expected to hold
// news, any that it holds shows that the watch has failed.
func (v *View) read(expected bool) {
	s, began := v.stream, time.Now()
	found, err := s.hub.read(v.query)

	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	v.reading = false
	if err != nil {
		v.fail(err)
		return
	}
	first, recovered, news := !v.synced, v.err != nil, v.reconcile(found)
	v.synced, v.err, v.confirmed = true, nil, began
	v.postpone()
	switch {
	case v.query.edition != "":
		v.due = began.Add(never)
	case first && len(s.views) > 0 && !s.start(found.version) && !s.unwatched && after(s.origin, found.version):
		v.expire() // another view started the watch, at a later version
	case news && !first && !expected:
		s.missed()
	}
	if v.urgent {
		s.hub.wake()
	}
	if news || first || recovered || expected {
		v.changed()
	}
}

func (v *View) fail(err error) {
	least := v.stream.hub.quiet / 3
	if v.query.advisory {
		least = v.stream.hub.quiet
	}
	v.err, v.urgent, v.due = err, false, time.Now().Add(retryDelay(err, least))
	if apierrors.IsForbidden(err) && !v.query.advisory {
		v.due = time.Now().Add(v.stream.hub.quiet) // the permission may be on its way
	}
	v.changed()
}

// listing is the answer to a read.
type listing struct {
	objects []*Object
	// version is empty for a read by name.
	version   string
	truncated bool
}

func (h *Hub) read(q Query) (listing, error) {
	if q.index != byName {
		return h.list(h.ctx, q.scope, q.request())
	}
	body, err := h.client.get(h.ctx, q.request())
	switch {
	case apierrors.IsNotFound(err):
		return listing{}, nil
	case err != nil:
		return listing{}, err
	case q.log != "":
		return listing{objects: []*Object{{Raw: body}}}, nil
	}
	obj, err := q.parse(body)
	return listing{objects: []*Object{obj}}, err
}

func (h *Hub) list(ctx context.Context, s scope, r request) (listing, error) {
	body, err := h.client.get(ctx, r)
	if err != nil {
		return listing{}, err
	}
	var list struct {
		Metadata metav1.ListMeta   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	}
	if err := json.Unmarshal(body, &list); err != nil {
		return listing{}, fmt.Errorf("the server's reply is not a list: %w", err)
	}
	found := listing{version: list.Metadata.ResourceVersion, truncated: list.Metadata.Continue != ""}
	for _, item := range list.Items {
		obj, err := s.parse(item)
		if err != nil {
			return listing{}, err
		}
		found.objects = append(found.objects, obj)
	}
	return found, nil
}
