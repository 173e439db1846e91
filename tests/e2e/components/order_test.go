package components

import (
	"net/http"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func TestOneSlotSufficesInTheWorstOrder(t *testing.T) {
	stack, ns := newStack(t)
	own, api := ns+"-own", ns+".example.test"
	web := tc.Deployment(own, "web", tc.ImageReady, 1, tc.NeedsSecret("password"), tc.InPod("serviceAccountName", "web"))
	widget := tc.New(api+"/v1", "Widget", own, "first", tc.Set("spec.size", 1))
	stack.Declare(group(t,
		widget, tc.Service(own, "web"), web, tc.Job(own, "migrate", tc.ImageFinished, tc.NeedsSecret("password"), tc.InPod("serviceAccountName", "web")),
		tc.New("v1", "ServiceAccount", own, "web"), tc.Secret(own, "password", map[string]string{"password": sensitive}),
		tc.CRD(api, "Widget", false), tc.New("v1", "Namespace", "", own)))
	assert.Contains(t, stack.Preview("--parallel=1").Succeeded().Steps(), "app:"+own+"/first")
	assert.Empty(t, stack.Up("--parallel=1").Succeeded().Warnings())
	assert.EqualValues(t, 1, field(t, web, "status", "availableReplicas"))
	assert.EqualValues(t, 1, field(t, widget, "spec", "size"))
}

func TestEditingAConfigMapKeepsItsDeployment(t *testing.T) {
	stack, ns := newStack(t)
	web := tc.Deployment(ns, "web", tc.ImageReady, 1, tc.InContainer("envFrom", []props{{"configMapRef": props{"name": "settings"}}}))
	stack.Declare(group(t, web, settings(ns, "settings", "info")))
	stack.Up().Succeeded()
	state, uid := stack.State(), field(t, web, "metadata", "uid")
	require.Contains(t, state.Resource("app:"+ns+"/web").Dependencies, state.Resource("app:"+ns+"/settings").URN)

	stack.Declare(group(t, web, settings(ns, "settings", "debug")))
	steps := stack.Up().Succeeded().Steps()
	assert.Contains(t, steps["app:"+ns+"/settings"], apitype.OpDeleteReplaced)
	assert.Len(t, steps, 1)
	assert.Equal(t, uid, field(t, web, "metadata", "uid"))
}

func TestAFailedChildDeletesNothing(t *testing.T) {
	stack, ns := newStack(t)
	follower := settings(ns, "follower", "info", tc.Annotate("config.kubernetes.io/depends-on", "apps/namespaces/"+ns+"/Deployment/web"))
	stack.Declare(group(t, tc.Deployment(ns, "web", tc.ImageReady, 1), follower))
	stack.Up().Succeeded()

	stack.Declare(group(t, tc.Deployment(ns, "web", tc.ImageInvalid, 1), tc.With(follower, tc.Label("edited", "yes"))))
	for _, flags := range [][]string{nil, {"--continue-on-error"}} {
		failures := stack.Up(flags...).Failed().Errors()
		assert.Contains(t, failures.About("app:"+ns+"/web").String(), "is invalid")
		assert.Nil(t, field(t, follower, "metadata", "labels"))
	}
	stack.Declare(declare("app", configGroupType, props{"yaml": "a: [unclosed"}))
	stack.Up("--continue-on-error").Failed()
	assert.Len(t, childrenOf(stack.State(), "app"), 2)
}

// The outputs of a resource that failed are null in some languages, and unknown in others.
func TestAnInputFromAFailedResourceDeletesNothing(t *testing.T) {
	stack, ns := newStack(t)
	child := settings(ns, "child", "info")
	stack.Declare(group(t, child))
	stack.Up().Succeeded()

	refused := pulumicli.Object(settings(ns, "refused", "info", tc.Label("not a label", "x")))
	stack.Declare(group(t, child), refused, declare("untargeted", configGroupType, props{"yaml": refused.Ref("id")}))
	stack.Up("--target", "**::app:*/child").Succeeded()

	stack.Declare(refused, declare("app", configGroupType, props{"yaml": refused.Ref("kind")}))
	failures := stack.Up("--continue-on-error").Failed().Errors()
	require.NotNil(t, cluster.Get(t, child), "it has been deleted")
	assert.Contains(t, failures.String(), "could look deleted")
}

func TestClusterTroubleNeverMakesChildrenLookDeleted(t *testing.T) {
	t.Parallel()
	proxy, err := faultproxy.Start(cluster.Config())
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	stack, ns := pulumicli.New(t, pulumicli.Options{Kubeconfig: tc.KubeconfigFor(proxy.Config())}), cluster.Namespace(t)
	api := ns + ".example.test"
	cluster.Apply(t, tc.CRD(api, "Widget", false))
	stack.Declare(group(t, tc.New(api+"/v1", "Widget", "", "first")))
	stack.Up().Succeeded()

	proxy.Inject(func(r faultproxy.Request) bool { return strings.HasSuffix(r.Path, api+"/v1") }, faultproxy.Status(http.StatusForbidden))
	refused := stack.Preview().Failed()
	assert.Contains(t, refused.Errors().String(), "cannot tell whether a Widget")
	assert.Empty(t, refused.Steps())

	stack.Env = append(stack.Env, "KUBECONFIG="+stack.WriteFile("broken", "clusters: ["))
	unreachable := stack.Preview().Failed()
	assert.Contains(t, unreachable.Errors().String(), "kubeconfig")
	assert.Empty(t, unreachable.Steps())
}
