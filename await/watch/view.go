package watch

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// View holds the objects that a query selects. Versions never go backwards in it.
type View struct {
	query   Query
	stream  *stream
	changed func()

	// followed is the object of a view from Follow; other views have objects.
	followed *Object
	gone     bool
	objects  map[string]*Object
	// removed holds the versions of deletions later than listed, which a read in flight may not know of.
	removed map[string]string
	listed  string

	synced    bool
	err       error
	confirmed time.Time

	// due is when to ask the server. An urgent read is one that is known to be
	// needed, and is outside the budget for checks.
	due             time.Time
	urgent, reading bool
}

// State is what a view knows at one moment.
type State struct {
	// Objects are in order of name. A view from Follow always has one: the last known.
	Objects []*Object
	// Gone says that a followed object was deleted or replaced.
	Gone bool
	// Synced is false until the first read succeeds.
	Synced bool
	// Err is why the last read failed, unless the server has been heard from since.
	Err error
	// Confirmed is when the last successful read began.
	Confirmed time.Time
	// Denied says that watching is forbidden, so the view is polled.
	Denied bool
}

// State returns what the view knows now.
func (v *View) State() State {
	v.stream.hub.mu.Lock()
	defer v.stream.hub.mu.Unlock()
	state := State{Gone: v.gone, Synced: v.synced, Err: v.err, Confirmed: v.confirmed, Denied: v.stream.denied}
	if v.followed != nil {
		state.Objects = []*Object{v.followed}
	} else {
		state.Objects = slices.SortedFunc(maps.Values(v.objects), func(a, b *Object) int { return cmp.Compare(a.Name, b.Name) })
	}
	return state
}

// Refresh asks the server at once, and reports a change when it has answered.
func (v *View) Refresh() {
	v.stream.hub.mu.Lock()
	defer v.stream.hub.mu.Unlock()
	v.expire()
}

// Close ends the view.
func (v *View) Close() {
	s := v.stream
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	key := v.query.key
	if s.views[key] = slices.DeleteFunc(s.views[key], func(other *View) bool { return other == v }); len(s.views[key]) == 0 {
		delete(s.views, key)
	}
	s.used = time.Now()
}

func (v *View) expire() {
	v.urgent, v.due = true, time.Now()
	v.stream.hub.wake()
}

// postpone puts off the next check, because the view is known to be current.
func (v *View) postpone() {
	if !v.urgent {
		v.due = time.Now().Add(v.stream.interval())
	}
}

// observe applies a watch event.
func (v *View) observe(obj *Object, deleted bool) {
	switch {
	case v.followed == nil:
		if !v.observeOneOfMany(obj, deleted) {
			return
		}
	case obj.UID != v.followed.UID:
		if !v.gone && after(obj.ResourceVersion, v.followed.ResourceVersion) {
			v.expire() // only a read can tell a successor from a predecessor
		}
		return
	case deleted:
		v.followed, v.gone = obj, true
	case after(obj.ResourceVersion, v.followed.ResourceVersion):
		v.followed = obj
	default:
		return
	}
	if v.synced {
		v.err = nil
		v.postpone()
	}
	v.changed()
}

func (v *View) observeOneOfMany(obj *Object, deleted bool) (news bool) {
	known := cmp.Or(v.removed[obj.Name], v.listed)
	if current := v.objects[obj.Name]; current != nil && after(current.ResourceVersion, known) {
		known = current.ResourceVersion
	}
	if !after(obj.ResourceVersion, known) {
		return false
	}
	if v.objects == nil {
		v.objects = map[string]*Object{}
	}
	if v.removed == nil {
		v.removed = map[string]string{}
	}
	if deleted {
		delete(v.objects, obj.Name)
		v.removed[obj.Name] = obj.ResourceVersion
	} else {
		v.objects[obj.Name] = obj
		delete(v.removed, obj.Name)
	}
	return true
}

// reconcile applies a read, and reports whether it held news.
func (v *View) reconcile(found listing) bool {
	if v.followed != nil {
		return v.reconcileFollowed(found.objects)
	}
	merged := make(map[string]*Object, len(found.objects))
	for _, obj := range found.objects {
		merged[obj.Name] = obj
	}
	// What the watch delivered while the read was under way is newer than the read.
	newer := func(version string) bool { return found.version != "" && after(version, found.version) }
	for name, obj := range v.objects {
		if read := merged[name]; newer(obj.ResourceVersion) || read != nil && read.ResourceVersion == obj.ResourceVersion {
			merged[name] = obj
		}
	}
	maps.DeleteFunc(v.removed, func(_, version string) bool { return !newer(version) })
	for name := range v.removed {
		delete(merged, name)
	}
	news := !maps.Equal(merged, v.objects)
	v.objects, v.listed = merged, found.version
	return news
}

func (v *View) reconcileFollowed(found []*Object) bool {
	switch known := v.followed; {
	case v.gone:
		return false
	case len(found) == 0, known.UID != "" && found[0].UID != known.UID:
		v.gone = true
	case after(found[0].ResourceVersion, known.ResourceVersion):
		v.followed = found[0]
	default:
		return false
	}
	return true
}
