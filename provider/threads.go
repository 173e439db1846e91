package provider

import (
	"runtime"
	"sync"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
)

// largeRequest is the size at which a call takes long enough to hold others up.
const largeRequest = 256 << 10

// useOneThread runs Go code on one thread until useAll is called.
//
// A call about one object is a fraction of a millisecond of work between waits.
// Passing it from thread to thread adds a third to that, and each thread keeps
// memory of its own. Only rendering and large objects gain from more.
func useOneThread() (useAll func()) {
	allowed := runtime.GOMAXPROCS(1)
	return sync.OnceFunc(func() { runtime.GOMAXPROCS(allowed) })
}

// sizingCodec reports large requests, since only a codec sees their size for free.
type sizingCodec struct {
	wire.Codec
	onLarge func()
}

func (c sizingCodec) Unmarshal(data []byte, v any) error {
	if len(data) >= largeRequest {
		c.onLarge()
	}
	return c.Codec.Unmarshal(data, v)
}
