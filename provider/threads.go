package provider

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
)

// largeRequest is the size at which a call takes long enough to hold others up.
const largeRequest = 256 << 10

// threads keeps Go code on one thread until there is work for more.
//
// A call about one object is a fraction of a millisecond of work between waits.
// Passing it from thread to thread adds a third to that, and each thread keeps
// memory of its own.
type threads struct {
	// useAll holds for the rest of the process.
	useAll    func()
	rendering atomic.Int32
}

func useOneThread() *threads {
	allowed := runtime.GOMAXPROCS(1)
	return &threads{useAll: sync.OnceFunc(func() { runtime.GOMAXPROCS(allowed) })}
}

// render counts a call that works on a chart or manifests. One alone is serial.
func (t *threads) render() (done func()) {
	if t.rendering.Add(1) > 1 {
		t.useAll()
	}
	return func() { t.rendering.Add(-1) }
}

// renders reports whether a request, about a resource if it names one, is such a call.
func renders(req any, resource urn.URN) bool {
	switch req.(type) {
	case *pulumirpc.ConstructRequest, *pulumirpc.InvokeRequest:
		return true
	}
	return resource.IsValid() && resource.Type() == releaseToken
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
