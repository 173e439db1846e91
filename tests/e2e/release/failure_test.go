package release

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func image(name string) props { return values(props{"image": name}) }

func TestFailedInstallIsRetried(t *testing.T) {
	t.Parallel()
	r := newRig(t, shop())
	err := r.try(image(tc.ImageInvalid))
	assert.ErrorContains(t, err, `Deployment "`+r.ns+`/web" is not ready`)
	assert.ErrorContains(t, err, "is invalid")
	assert.NotContains(t, err.Error(), "Service")
	assert.Equal(t, "failed", r.output("status.status"))

	r.refresh()
	assert.NotEmpty(t, r.InitErrors, "a refresh does not forget the failure")
	r.up(nil)
	r.revisions("superseded", "deployed")
}

func TestTimeouts(t *testing.T) {
	t.Parallel()
	r := newRig(t, shop())
	r.up(over(image(tc.ImageUnready), props{"skipAwait": true}))

	assert.ErrorContains(t, r.try(over(image(tc.ImageUnready), props{"timeout": 5})), "is not ready: timed out after")
	r.Timeout = 10 * time.Second
	assert.ErrorContains(t, r.try(over(image(tc.ImageUnready), props{"timeout": 3600})), "is not ready: timed out after")
	r.revisions("deployed", "failed", "failed")
}

func TestJobsAreAwaitedOnRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t, with(settings(), tc.Job("", "seed", tc.ImageFailing), tc.New("networking.k8s.io/v1", "Ingress", "", "door",
		tc.Set("spec.defaultBackend.service", props{"name": "web", "port": props{"number": 80}}))))
	r.up(nil)
	assert.ErrorContains(t, r.try(props{"waitForJobs": true}), "the Job failed")
}

func TestAtomic(t *testing.T) {
	t.Parallel()
	r := newRig(t, shop())
	r.base = over(r.base, props{"atomic": true, "skipAwait": true})
	assert.ErrorContains(t, r.try(image(tc.ImageInvalid)), "it has been uninstalled")
	assert.Empty(t, r.ID)
	assert.Nil(t, r.web())
	r.revisions()

	r.up(nil)
	assert.ErrorContains(t, r.try(values(props{"image": tc.ImageInvalid, "colour": "blue"})), "rolled back to revision 1")
	assert.Equal(t, "red", r.setting("colour"))
	assert.Equal(t, props{}, r.output("values"))
	r.up(nil)
	r.unchanged(nil)
	r.revisions("superseded", "failed", "deployed")
}

func TestLeftoversOfAFailedUpgrade(t *testing.T) {
	t.Parallel()
	r := newRig(t, shop())
	r.up(nil)
	broken := withSettings(shop().WithConfigMap("added", nil), map[string]string{"colour": "red", "size": "3"})

	r.edit(broken)
	require.Error(t, r.try(over(image(tc.ImageInvalid), props{"cleanupOnFail": true})))
	assert.Nil(t, r.configMap("added"))
	require.Error(t, r.try(image(tc.ImageInvalid)))
	assert.NotNil(t, r.configMap("added"))

	r.edit(shop())
	r.up(nil)
	assert.Nil(t, r.configMap("added"))
	assert.Nil(t, r.setting("size"))

	r.edit(with(charttest.New("shop", "1.0.0"), tc.Job("", "migrate", tc.ImageFailing, hook("pre-upgrade"))))
	require.Error(t, r.try(nil))
	require.NoError(t, r.Delete())
	assert.Nil(t, r.web(), "though the last revision does not have it")
}

func TestUninstall(t *testing.T) {
	t.Parallel()
	r := newRig(t, with(settings(),
		tc.ConfigMap("", "held", nil, tc.Set("metadata.finalizers", []string{"example.test/hold"})),
		tc.ConfigMap("", "kept", nil, tc.Annotate("helm.sh/resource-policy", "keep")),
		tc.ConfigMap("", "moved", nil),
		tc.ConfigMap("", "farewell", nil, hook("post-delete")),
	))
	r.up(nil)
	cluster.Apply(t, tc.ConfigMap(r.ns, "moved", nil, tc.Annotate("meta.helm.sh/release-name", "another")))

	r.Timeout = 10 * time.Second
	assert.ErrorContains(t, r.Delete(), "example.test/hold")
	assert.Nil(t, r.configMap("farewell"))
	r.revisions("uninstalling")

	held := r.configMap("held")
	held.SetFinalizers(nil)
	_, err := cluster.For(held).Update(t.Context(), held, metav1.UpdateOptions{})
	require.NoError(t, err)
	r.Timeout = 0
	require.NoError(t, r.Delete())
	r.revisions()
	for _, name := range []string{"kept", "moved", "farewell"} {
		assert.NotNil(t, r.configMap(name), name)
	}
	assert.Contains(t, r.said(), `/moved" stays`)
}

func TestOutagesAndLostReplies(t *testing.T) {
	t.Parallel()
	r := newRig(t, with(shop(), tc.ConfigMap("", "greeting", nil, hook("pre-install"))))
	proxy := r.proxied()
	for _, resource := range []string{"secrets", "configmaps", "deployments"} {
		for _, verb := range []string{"create", "update", "patch", "delete"} {
			proxy.Inject(faultproxy.Verb(verb).And(faultproxy.Resource(resource)).First(1), faultproxy.AfterApplying(faultproxy.Reset))
		}
		proxy.Inject(faultproxy.Verb("get", "list").And(faultproxy.Resource(resource)).First(2), faultproxy.Status(503))
	}
	r.up(nil)
	r.up(values(props{"colour": "blue", "image": tc.ImageReady + "-2"}))
	r.revisions("superseded", "deployed")
	require.NoError(t, r.Delete())
	r.revisions()
}

func TestAThrottledCreateAdoptsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, with(shop(), tc.ConfigMap("", "greeting", nil, hook("pre-install"))))
	theirs, throttle := tc.ConfigMap(r.ns, "greeting", nil), faultproxy.Status(http.StatusTooManyRequests)
	r.proxied().Inject(faultproxy.Verb("create").And(faultproxy.Resource("configmaps")).First(1),
		func(req *http.Request, next faultproxy.Next) (*http.Response, error) {
			_, err := cluster.For(theirs).Create(req.Context(), theirs, metav1.CreateOptions{})
			assert.NoError(t, err)
			return throttle(req, next)
		})
	assert.ErrorContains(t, r.try(nil), "already exists")
}

func TestCancel(t *testing.T) {
	t.Parallel()
	r := newRig(t, shop())
	r.base["atomic"] = true
	done := r.start(image(tc.ImageUnready), "web")
	require.NoError(t, r.plugin.Cancel())
	assert.ErrorContains(t, <-done, "cancelled")
	assert.Equal(t, "failed", r.output("status.status"))
	r.revisions("failed")

	r.restart(nil)
	assert.Equal(t, plugin.OpUpdate, r.up(nil).Op)
}
