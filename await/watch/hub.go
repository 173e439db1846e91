package watch

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"

	"github.com/readywatch/pulumi-kubernetes/await/link"
)

// Hub serves views of one cluster. It is safe for concurrent use, and runs
// nothing while it has no views.
type Hub struct {
	client *client
	quiet  time.Duration

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	kick    chan struct{}

	// mu guards the hub, its streams and their views.
	mu                  sync.Mutex
	streams             map[streamKey]*stream
	checking            bool
	essential, advisory *lane
}

// NewHub returns a hub that checks a view against the server once it has been quiet for so long.
func NewHub(l *link.Link, quiet time.Duration) (*Hub, error) {
	client, err := newClient(l)
	if err != nil {
		return nil, err
	}
	h := &Hub{
		client: client, quiet: quiet, kick: make(chan struct{}, 1), streams: map[streamKey]*stream{},
		essential: newLane(16, 20), advisory: newLane(8, 2),
	}
	// Failures reach the user through views, so client-go has nothing to log.
	h.ctx, h.stop = context.WithCancel(klog.NewContext(context.Background(), klog.Logger{}))
	return h, nil
}

// Close ends every request, and returns once they have ended.
func (h *Hub) Close() {
	h.mu.Lock()
	h.stop()
	h.mu.Unlock()
	h.running.Wait()
}

// Open starts a view. changed is called when its state may have changed; it must not block or call the hub.
func (h *Hub) Open(q Query, changed func()) *View {
	h.mu.Lock()
	defer h.mu.Unlock()
	v := h.join(q, changed)
	v.expire()
	return v
}

// Follow starts a view of the object that a write returned. It needs no read,
// and the object is gone, for the view, when another takes its name.
func (h *Hub) Follow(resource schema.GroupVersionResource, written *unstructured.Unstructured, changed func()) *View {
	obj := seed(written)
	h.mu.Lock()
	defer h.mu.Unlock()
	v := h.join(Named(resource, written.GetNamespace(), obj.Name), changed)
	v.followed, v.synced = obj, true
	v.postpone()
	// A shared watch may already have passed over changes that followed the write.
	if s := v.stream; !s.start(obj.ResourceVersion) && after(s.position, obj.ResourceVersion) || obj.ResourceVersion == "" {
		v.expire()
	}
	return v
}

// Get reads a path once, such as that of an OpenAPI document.
func (h *Hub) Get(ctx context.Context, path string) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.ctx, cancel)()
	return h.client.get(ctx, request{path: path})
}

func (h *Hub) join(q Query, changed func()) *View {
	key := streamKey{q.scope, q.index, q.unwatched, q.advisory}
	s := h.streams[key]
	if s == nil {
		s = &stream{streamKey: key, hub: h, views: map[string][]*View{}}
		h.streams[key] = s
	}
	v := &View{query: q, stream: s, changed: changed}
	s.views[q.key] = append(s.views[q.key], v)
	if !h.checking {
		h.checking = true
		h.spawn(h.checkLoop)
	}
	return v
}

// spawn runs work unless the hub is closed. The caller holds mu.
func (h *Hub) spawn(work func()) {
	if h.ctx.Err() == nil {
		h.running.Go(work)
	}
}

func (h *Hub) wake() {
	select {
	case h.kick <- struct{}{}:
	default:
	}
}
