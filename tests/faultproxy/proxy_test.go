package faultproxy_test

import (
	"context"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
)

const (
	patience = 30 * time.Second
	moment   = 200 * time.Millisecond
)

// fixture is a proxy and a namespace.
type fixture struct {
	*faultproxy.Proxy
	t         *testing.T
	namespace string
	direct    typedcorev1.ConfigMapInterface
	proxied   typedcorev1.ConfigMapInterface
}

func start(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	proxy, err := faultproxy.Start(cluster.Config())
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	f := &fixture{Proxy: proxy, t: t, namespace: cluster.Namespace(t)}
	f.direct, f.proxied = f.configMaps(cluster.Config()), f.configMaps(proxy.Config())
	return f
}

func (f *fixture) configMaps(config *rest.Config) typedcorev1.ConfigMapInterface {
	return kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps(f.namespace)
}

// ours leaves out the ConfigMap that the controller manager puts in every namespace.
var ours = metav1.ListOptions{LabelSelector: "ours"}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"ours": ""}}}
}

func (f *fixture) create(name string) *corev1.ConfigMap {
	created, err := f.direct.Create(f.t.Context(), configMap(name), metav1.CreateOptions{})
	require.NoError(f.t, err)
	return created
}

func (f *fixture) list(timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(f.t.Context(), timeout)
	defer cancel()
	_, err := f.proxied.List(ctx, ours)
	return err
}

func (f *fixture) watch(options metav1.ListOptions) watch.Interface {
	w, err := f.proxied.Watch(f.t.Context(), options)
	require.NoError(f.t, err)
	f.t.Cleanup(w.Stop)
	return w
}

// next returns the next event, whose Type is empty if the watch has ended.
func (f *fixture) next(w watch.Interface) watch.Event {
	select {
	case event := <-w.ResultChan():
		return event
	case <-time.After(patience):
		require.FailNow(f.t, "no event")
		return watch.Event{}
	}
}

func (f *fixture) nextName(w watch.Interface) string {
	object, ok := f.next(w).Object.(*corev1.ConfigMap)
	require.True(f.t, ok)
	return object.Name
}

// noticing reports each event that fault has dealt with.
func noticing(fault faultproxy.EventFault, seen chan<- watch.EventType) faultproxy.EventFault {
	return func(ctx context.Context, e faultproxy.Event, deliver func()) {
		fault(ctx, e, deliver)
		seen <- e.Type
	}
}

func TestLog(t *testing.T) {
	f := start(t)
	_, err := f.proxied.Create(t.Context(), configMap("a"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	require.NoError(t, err)
	assert.Empty(t, f.Requests(faultproxy.Writes))

	log := f.Requests(faultproxy.DryRuns)
	require.Len(t, log, 1)
	assert.Equal(t, "create /api/v1/namespaces/"+f.namespace+"/configmaps?dryRun=All", log[0].String())
	assert.Equal(t, http.StatusCreated, log[0].Status)
	assert.Positive(t, f.BytesRead())

	w := f.watch(ours)
	assert.Equal(t, 1, f.OpenWatches())
	w.Stop()
	assert.Eventually(t, func() bool { return f.OpenWatches() == 0 }, patience, time.Millisecond)
}

func TestStatus(t *testing.T) {
	f := start(t)
	lift := f.Inject(faultproxy.Bearer(faultproxy.Token), faultproxy.Status(http.StatusUnauthorized))
	assert.True(t, apierrors.IsUnauthorized(f.list(patience)))
	lift()

	f.Inject(faultproxy.All.First(1), faultproxy.RetryAfter(0, faultproxy.Status(http.StatusTooManyRequests)))
	require.NoError(t, f.list(patience), "client-go retries only when told to")
	assert.Len(t, f.Requests(faultproxy.All), 3)
}

func TestLostReply(t *testing.T) {
	f := start(t)
	f.Inject(faultproxy.Writes, faultproxy.AfterApplying(faultproxy.Reset))
	_, err := f.proxied.Create(t.Context(), configMap("a"), metav1.CreateOptions{})
	require.Error(t, err)
	_, err = f.direct.Get(t.Context(), "a", metav1.GetOptions{})
	assert.NoError(t, err)
}

func TestSlowRequests(t *testing.T) {
	for name, fault := range map[string]faultproxy.Fault{"hang": faultproxy.Hang, "delay": faultproxy.Delay(patience)} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.Inject(faultproxy.All, fault)
			assert.ErrorIs(t, f.list(moment), context.DeadlineExceeded)
		})
	}
}

func TestEvents(t *testing.T) {
	for _, encoding := range []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf} {
		t.Run(encoding, func(t *testing.T) {
			f := start(t)
			config := f.Config()
			config.ContentType = encoding
			f.proxied = f.configMaps(config)
			w := f.watch(ours)

			seen := make(chan watch.EventType, 1)
			lift := f.Tamper(faultproxy.OpenedBefore(time.Now()), noticing(faultproxy.Drop, seen))
			f.create("dropped")
			assert.Equal(t, watch.Added, <-seen)
			assert.Equal(t, "dropped", f.nextName(f.watch(ours)), "a later watch works")
			lift()

			f.Tamper(faultproxy.Watches, faultproxy.Lag(time.Millisecond))
			f.Tamper(faultproxy.Watches, faultproxy.Duplicate)
			f.create("twice")
			assert.Equal(t, "twice", f.nextName(w))
			assert.Equal(t, "twice", f.nextName(w))

			f.EndWatches()
			assert.Empty(t, f.next(w).Type)
		})
	}
}

func TestExpiredWatch(t *testing.T) {
	f := start(t)
	f.Inject(faultproxy.Watches, faultproxy.Expired)
	assert.True(t, apierrors.IsResourceExpired(apierrors.FromObject(f.next(f.watch(ours)).Object)))
}

func TestEndlessStreamingList(t *testing.T) {
	f := start(t)
	seen := make(chan watch.EventType, 8)
	f.Tamper(faultproxy.StreamingLists, noticing(faultproxy.DropBookmarks, seen))
	options := ours
	options.SendInitialEvents, options.AllowWatchBookmarks = new(true), true
	options.ResourceVersionMatch = metav1.ResourceVersionMatchNotOlderThan
	w := f.watch(options)
	assert.Equal(t, watch.Bookmark, <-seen)
	f.create("a")
	assert.Equal(t, watch.Added, f.next(w).Type)
}

func TestStaleList(t *testing.T) {
	f := start(t)
	f.Inject(faultproxy.CachedLists, faultproxy.AsOf(f.create("old").ResourceVersion))
	f.create("new")
	for version, want := range map[string]int{"0": 1, "": 2} {
		list, err := f.proxied.List(t.Context(), metav1.ListOptions{LabelSelector: ours.LabelSelector, ResourceVersion: version})
		require.NoError(t, err)
		assert.Len(t, list.Items, want)
	}
}

func TestBrokenAPI(t *testing.T) {
	f := start(t)
	f.Inject(faultproxy.All, faultproxy.BrokenAPI("metrics.example.com"))
	for _, legacy := range []bool{false, true} {
		client := discovery.NewDiscoveryClientForConfigOrDie(f.Config())
		client.UseLegacyDiscovery = legacy
		_, resources, err := client.ServerGroupsAndResources()
		require.ErrorContains(t, err, "metrics.example.com/v1")
		assert.Greater(t, len(resources), 10)
	}
}

func TestSilence(t *testing.T) {
	f := start(t)
	require.NoError(t, f.list(patience))
	f.Silence()
	require.ErrorIs(t, f.list(moment), context.DeadlineExceeded)
	assert.Len(t, f.Requests(faultproxy.All), 1)

	config := f.Config()
	config.ServerName = "127.0.0.1" // client-go pools connections by their TLS settings
	f.proxied = f.configMaps(config)
	assert.NoError(t, f.list(patience))
}

func TestBlackhole(t *testing.T) {
	f := start(t)
	lift := f.Blackhole()
	require.ErrorIs(t, f.list(moment), context.DeadlineExceeded)
	lift()
	assert.NoError(t, f.list(patience))
}

func TestCut(t *testing.T) {
	f := start(t)
	w := f.watch(ours)
	assert.Equal(t, 1, f.Connections())
	f.Cut()
	assert.Contains(t, []watch.EventType{"", watch.Error}, f.next(w).Type)
	assert.NoError(t, f.list(patience))
}

func TestRefuse(t *testing.T) {
	f := start(t)
	lift := f.Refuse()
	require.ErrorIs(t, f.list(patience), syscall.ECONNREFUSED)
	require.NoError(t, lift())
	assert.NoError(t, f.list(patience))
}

func TestProtocols(t *testing.T) {
	for _, want := range []string{"HTTP/2.0", "HTTP/1.1"} {
		t.Run(want, func(t *testing.T) {
			f := start(t)
			if want == "HTTP/1.1" {
				f.HTTP1Only()
			}
			client, err := rest.HTTPClientFor(f.Config())
			require.NoError(t, err)
			req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, f.Config().Host+"/version", nil)
			require.NoError(t, err)
			resp, err := client.Do(req)
			require.NoError(t, err)
			require.NoError(t, resp.Body.Close())
			assert.Equal(t, want, resp.Proto)
		})
	}
}
