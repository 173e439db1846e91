// Package watch keeps views of a few objects current, and does not trust its
// watches to do so.
//
// A [View] holds the objects that one [Query] selects. Views of one resource in
// one namespace share a client-go reflector. It never lists the namespace: it
// starts from the version of a write's response or of a view's own narrow read,
// drops events about other objects, and stops soon after its last view closes.
//
// A watch can die without a sign, and an informer's resync only replays its
// cache. So every view that has been quiet for a few seconds is checked against
// the server, many in one request where they allow it, within a budget for the
// whole [Hub]. A check that finds a difference reopens the watch, and one that
// hangs reopens the connections. The same checks carry a view through when
// watching is forbidden or broken.
package watch
