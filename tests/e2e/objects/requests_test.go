package objects_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin/congestion"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func TestTheUsersRateLimitHolds(t *testing.T) {
	f := setUp(t, plugin.Map{"kubeClientSettings": `{"qps": 5, "burst": 1}`})
	r := f.create(f.configMap(nil))
	start := time.Now()
	for range 6 {
		require.NoError(t, r.Refresh())
	}
	assert.Greater(t, time.Since(start), 900*time.Millisecond, "five of six requests each wait a fifth of a second")
}

func TestARequestThatHangsIsSentAgainAfterTheUsersTimeout(t *testing.T) {
	f := setUp(t, plugin.Map{"kubeClientSettings": plugin.Map{"timeout": 1}})
	r := f.create(f.configMap(nil))
	f.proxy.Inject(faultproxy.Resource("configmaps").First(1), faultproxy.Hang)
	r.Timeout = tc.Patience
	require.NoError(t, r.Refresh())
	assert.NotEmpty(t, r.ID)
}

func TestTimeUnderTheRateLimitIsNotARequestsOwn(t *testing.T) {
	f := setUp(t, plugin.Map{"kubeClientSettings": plugin.Map{"qps": 5, "burst": 1, "timeout": 1}})
	r := f.create(f.configMap(nil))
	var refreshes errgroup.Group
	for range 15 {
		refreshes.Go(r.On(f.Plugin).Refresh)
	}
	assert.NoError(t, refreshes.Wait())
}

func TestRetryAfterOutlastsTheUsersTimeout(t *testing.T) {
	f := setUp(t, plugin.Map{"kubeClientSettings": plugin.Map{"timeout": 1}})
	r := f.create(f.configMap(nil))
	f.proxy.Inject(faultproxy.Resource("configmaps").First(1), faultproxy.RetryAfter(3, faultproxy.Status(http.StatusTooManyRequests)))
	start := time.Now()
	require.NoError(t, r.Refresh())
	assert.GreaterOrEqual(t, time.Since(start), 3*time.Second)
}

func TestARequestThatFindsNoSlotIsNotSent(t *testing.T) {
	f := setUp(t, nil)
	congestion.Cause(t, f.Plugin, f.proxy)
	r := f.Resource("auto-named")
	r.Timeout = time.Second
	_, err := r.Up(plugin.Map{"apiVersion": "v1", "kind": "ConfigMap"})
	assert.ErrorContains(t, err, "behind 64 requests")
	assert.Empty(t, r.ID, "it cannot have been created")
	assert.Len(t, f.proxy.Requests(faultproxy.Resource("namespaces")), 64)
	assert.Empty(t, f.proxy.Requests(faultproxy.Resource("configmaps")))
}

func TestALostCreateIsFoundWhileTheSlotsAreFull(t *testing.T) {
	f := setUp(t, nil)
	f.proxy.Inject(faultproxy.Resource("configmaps").And(faultproxy.Writes), faultproxy.AfterApplying(faultproxy.Hang))
	r, settings := f.Resource("settings"), f.configMap(nil)
	r.Timeout = 10 * time.Second
	created := make(chan error)
	go func() { _, err := r.Up(settings.Object); created <- err }()
	tc.Eventually(t, "it exists", func() bool { return cluster.Get(t, settings) != nil })
	congestion.Cause(t, f.Plugin, f.proxy)
	assert.NoError(t, <-created)
	assert.NotEmpty(t, r.ID)
}

func TestChecksOfAnUnknownKindShareARequest(t *testing.T) {
	const checks = 100
	f := setUp(t, nil)
	for i := range checks {
		name := fmt.Sprint("w", i)
		checked, err := f.Resource(name).Check(tc.New("unknown.example.test/v1", "Widget", "", name).Object)
		require.NoError(t, err)
		assert.Equal(t, f.namespace, plugin.Get(checked, "metadata.namespace"))
	}
	assert.Less(t, len(f.proxy.Requests(faultproxy.All)), checks/2)
}
