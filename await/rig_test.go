package await_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/await/link"
	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

type object = *unstructured.Unstructured

// forever turns a timing off.
const forever = time.Hour

var cluster *tc.Cluster

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "16") // they mostly wait; the command line can still override it
	code := tc.Main(m, &cluster)
	if err := goleak.Find(); err != nil && code == 0 {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// rig is a waiter behind a fault proxy, and a namespace for it to work in.
type rig struct {
	*await.Waiter

	t     testing.TB
	ns    string
	proxy *faultproxy.Proxy
}

func newRig(t testing.TB, options await.Options) *rig {
	t.Helper()
	proxy, err := faultproxy.Start(cluster.Config())
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	return &rig{newWaiter(t, proxy.Config(), options), t, cluster.Namespace(t), proxy}
}

// parallelRig is the usual start of a test.
func parallelRig(t *testing.T, options await.Options) *rig {
	t.Helper()
	t.Parallel()
	return newRig(t, options)
}

func newWaiter(t testing.TB, config *rest.Config, options await.Options) *await.Waiter {
	t.Helper()
	l, err := link.New(config)
	require.NoError(t, err)
	t.Cleanup(l.Close)
	waiter, err := await.New(l, options)
	require.NoError(t, err)
	t.Cleanup(waiter.Close)
	return waiter
}

// write applies an object as a caller would.
func (r *rig) write(obj object) object {
	r.t.Helper()
	obj = obj.DeepCopy()
	if obj.GetNamespace() == here {
		obj.SetNamespace(r.ns)
	}
	written := cluster.Apply(r.t, obj)
	r.Wrote(written)
	return written
}

// here stands for the rig's namespace in tables.
const here = "here"

// ready writes an object and starts to wait for it.
func (r *rig) ready(obj object) *running {
	r.t.Helper()
	return r.start(r.t.Context(), r.Ready, await.Request{Object: r.write(obj)})
}

// gone deletes an object in the foreground and starts to wait for that.
func (r *rig) gone(obj object) *running {
	r.t.Helper()
	r.remove(obj, metav1.DeletePropagationForeground)
	if terminating := cluster.Get(r.t, obj); terminating != nil {
		obj = terminating
	}
	return r.start(r.t.Context(), r.Gone, await.Request{Object: obj})
}

func (r *rig) remove(obj object, policy metav1.DeletionPropagation) {
	r.t.Helper()
	require.NoError(r.t, cluster.For(obj).Delete(r.t.Context(), obj.GetName(), metav1.DeleteOptions{PropagationPolicy: &policy}))
}

// setStatus acts as obj's controller.
func (r *rig) setStatus(obj object, status tc.Map) {
	r.t.Helper()
	patch := tc.New(obj.GetAPIVersion(), obj.GetKind(), obj.GetNamespace(), obj.GetName(), tc.Set("status", status))
	_, err := cluster.For(obj).ApplyStatus(r.t.Context(), obj.GetName(), patch, metav1.ApplyOptions{FieldManager: "controller", Force: true})
	require.NoError(r.t, err)
}

func (r *rig) release() { cluster.Node().Release(r.ns) }

func (r *rig) sent(match faultproxy.Match) int { return len(r.proxy.Requests(match)) }

// running is a wait in progress.
type running struct {
	t       testing.TB
	written object
	done    chan struct{}
	result  await.Result
	err     error
	ended   time.Time

	mu       sync.Mutex
	progress []await.Progress
}

type waitFunc func(context.Context, await.Request) (await.Result, error)

func (r *rig) start(ctx context.Context, wait waitFunc, req await.Request) *running {
	w := &running{t: r.t, written: req.Object, done: make(chan struct{})}
	req.Resource = tc.ResourceOf(req.Object)
	req.OnProgress = func(p await.Progress) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.progress = append(w.progress, p)
	}
	go func() {
		defer close(w.done)
		w.result, w.err = wait(ctx, req)
		w.ended = time.Now()
	}()
	return w
}

// said returns every status, cause and hint so far.
func (w *running) said() (statuses, causes, hints []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range w.progress {
		statuses, causes = append(statuses, p.Status), append(causes, p.Causes...)
		if p.Hint != "" {
			hints = append(hints, p.Hint)
		}
	}
	return statuses, causes, hints
}

func (w *running) transcript() string {
	statuses, causes, hints := w.said()
	return strings.Join(slices.Concat(statuses, causes, hints), "\n")
}

func (w *running) over() bool {
	select {
	case <-w.done:
		return true
	default:
		return false
	}
}

// says returns once the wait has said each text, and requires that it is still waiting.
func (w *running) says(texts ...string) *running {
	w.t.Helper()
	for _, text := range texts {
		for deadline := time.Now().Add(tc.Patience); !strings.Contains(w.transcript(), text); time.Sleep(20 * time.Millisecond) {
			require.False(w.t, w.over() || time.Now().After(deadline), "never said %q, only:\n%s", text, w.transcript())
		}
	}
	if w.over() {
		require.FailNow(w.t, "the wait ended early", "%v %v", w.err, w.result.Warnings)
	}
	return w
}

// outlasts requires that the wait goes on for d.
func (w *running) outlasts(d time.Duration) *running {
	w.t.Helper()
	time.Sleep(d)
	return w.says()
}

func (w *running) end() {
	w.t.Helper()
	select {
	case <-w.done:
	case <-time.After(tc.Patience):
		require.FailNow(w.t, "the wait is stuck", w.transcript())
	}
}

// succeeds requires success with no warning, or with one that has all the texts.
func (w *running) succeeds(warning ...string) object {
	w.t.Helper()
	w.end()
	require.NoError(w.t, w.err)
	require.Len(w.t, w.result.Warnings, min(len(warning), 1))
	for _, text := range warning {
		require.Contains(w.t, w.result.Warnings[0], text)
	}
	return w.result.Object
}

func (w *running) fails(texts ...string) {
	w.t.Helper()
	w.end()
	require.ErrorAs(w.t, w.err, new(*await.Error))
	require.Equal(w.t, w.written.GetUID(), w.result.Object.GetUID())
	for _, text := range texts {
		require.ErrorContains(w.t, w.err, text)
	}
}

func count(obj object, field string) int64 {
	n, _, _ := unstructured.NestedInt64(obj.Object, "status", field)
	return n
}

// ingress is an object that stays unready until the test gives it an address.
func ingress(name string, edits ...tc.Edit) object {
	backend := tc.Set("spec.defaultBackend.service", tc.Map{"name": name, "port": tc.Map{"number": 80}})
	return tc.With(tc.New("networking.k8s.io/v1", "Ingress", here, name, backend), edits...)
}

var address = tc.Map{"loadBalancer": tc.Map{"ingress": []tc.Map{{"hostname": "lb.example.test"}}}}

// backlog is a caller's queue that a test controls.
type backlog struct {
	busy, blocked atomic.Bool
}

const advice = "the slots are full"

func (b *backlog) Blocked() (string, bool) { return advice, b.blocked.Load() }

func (b *backlog) LastArrival() time.Time {
	if b.busy.Load() {
		return time.Now()
	}
	return time.Time{}
}
