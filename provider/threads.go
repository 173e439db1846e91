package provider

import (
	"runtime"
	"sync"
)

// useOneThread runs Go code on one thread until useAll is called.
//
// A call about one object is a fraction of a millisecond of work between waits.
// Passing it from thread to thread adds a third to that, and each thread keeps
// memory of its own. Only rendering, which is slow, gains from more.
func useOneThread() (useAll func()) {
	allowed := runtime.GOMAXPROCS(1)
	return sync.OnceFunc(func() { runtime.GOMAXPROCS(allowed) })
}
