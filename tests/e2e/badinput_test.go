package e2e

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const sensitive = "hunter2-do-not-show"

func assertKeptSecret(t *testing.T, result pulumicli.Result) {
	t.Helper()
	for _, form := range []string{sensitive, base64.StdEncoding.EncodeToString([]byte(sensitive))} {
		assert.NotContains(t, result.Output, form)
		assert.NotContains(t, result.Messages().String(), form)
	}
}

func TestBadConnection(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		prepare func(proxy *faultproxy.Proxy, kubeconfig string) pulumicli.Map
		want    []string
	}{
		"malformed kubeconfig": {
			func(_ *faultproxy.Proxy, kubeconfig string) pulumicli.Map {
				return pulumicli.Map{"kubeconfig": strings.Replace(kubeconfig, "token: ", "token: [", 1)}
			},
			[]string{"kubeconfig option", "line ", "kubectl config view"},
		},
		"missing context": {
			func(_ *faultproxy.Proxy, kubeconfig string) pulumicli.Map {
				return pulumicli.Map{"kubeconfig": kubeconfig, "context": "production"}
			},
			[]string{`no context "production"`, `one of ["` + tc.ContextName + `"]`},
		},
		"refused credentials": {
			func(proxy *faultproxy.Proxy, kubeconfig string) pulumicli.Map {
				proxy.Inject(faultproxy.All, faultproxy.Status(401))
				return pulumicli.Map{"kubeconfig": kubeconfig}
			},
			[]string{"ConfigMap", "credentials"},
		},
		"server that never answers": {
			func(proxy *faultproxy.Proxy, kubeconfig string) pulumicli.Map {
				proxy.Blackhole()
				return pulumicli.Map{"kubeconfig": kubeconfig}
			},
			[]string{"cannot reach the cluster at 127.0.0.1:", "kubeconfig option", "check that it is running"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stack, ns, ambient := newProxiedStack(t)
			proxy := newProxy(t)
			config := proxy.Config()
			config.BearerToken = sensitive
			provider := pulumicli.Provider("cluster", test.prepare(proxy, tc.KubeconfigFor(config)))
			stack.Declare(provider, pulumicli.Object(tc.ConfigMap(ns, "settings", map[string]string{})).Using(provider))

			result := stack.Up("--debug")
			assertSays(t, onlyError(t, result), test.want...)
			assertKeptSecret(t, result)
			assert.Empty(t, ambient.Requests(faultproxy.All), "it fell back to KUBECONFIG")
			assert.Nil(t, stack.State().Resource("configmap-settings"))
		})
	}
}

func TestUnknownKind(t *testing.T) {
	t.Parallel()
	stack, ns := newStack(t)
	_, err := stack.Automation(func(ctx *pulumi.Context) error {
		_, err := pulumicli.Register(ctx, tc.New("absent.example.test/v1", "Gadget", ns, "first"))
		return err
	}).Up(t.Context())
	require.Error(t, err)
	assertSays(t, err.Error(), ns+"/first", "absent.example.test/v1", "Gadget", "check the apiVersion and kind")
	assert.Nil(t, stack.State().Resource("gadget-first"))
}

func TestMalformedAnnotations(t *testing.T) {
	t.Parallel()
	stack, ns, proxy := newProxiedStack(t)
	for _, test := range []struct{ annotation, value, remedy string }{
		{"pulumi.com/timeoutSeconds", "5m", "number of seconds"},
		{"pulumi.com/skipAwait", "yes", `"true" or "false"`},
		{"pulumi.com/waitFor", "status.ready", "jsonpath="},
		{"pulumi.com/deletionPropagationPolicy", "later", "foreground, background or orphan"},
	} {
		stack.Declare(pulumicli.Object(tc.Service(ns, "web", tc.Annotate(test.annotation, test.value))))
		failure := onlyError(t, stack.Up())
		assertSays(t, failure, ns+"/web", test.annotation, test.value, test.remedy)
		assert.NotContains(t, failure, "<nil>")
	}
	assert.Empty(t, proxy.Requests(faultproxy.Writes))
}

func TestRejectedWritesLeaveStateAlone(t *testing.T) {
	t.Parallel()
	stack, ns := newStack(t)
	object := tc.Deployment(ns, "web", tc.ImageReady, 1)
	invalid := pulumicli.Object(tc.With(object, tc.InContainer("name", "Not_A_Name")))
	rejected := func(resource pulumicli.Resource, want ...string) {
		t.Helper()
		stack.Declare(resource)
		failure := onlyError(t, stack.Up())
		assertSays(t, failure, append(want, "Deployment", ns+"/web", "refused")...)
		assert.NotRegexp(t, `(?i)\bready|timed out|initializ`, failure)
	}

	rejected(invalid, "spec.template.spec.containers[0].name", "correct the resource's inputs")
	assert.Nil(t, stack.State().Resource(invalid.Name))

	stack.Declare(pulumicli.Object(object))
	stack.Up().Succeeded()
	before := stack.State().Resource(invalid.Name)
	rejected(invalid, "spec.template.spec.containers[0].name", "correct the resource's inputs")

	cluster.Apply(t, tc.New("apps/v1", "Deployment", ns, "web", tc.Set("spec.replicas", 2)))
	three := tc.With(object, tc.Set("spec.replicas", 3))
	rejected(pulumicli.Object(three), "conflict", `"`+tc.FieldManager+`"`, ".spec.replicas", "pulumi.com/patchForce")
	assert.Equal(t, before, stack.State().Resource(invalid.Name))

	stack.Declare(pulumicli.Object(tc.With(three, tc.Annotate("pulumi.com/patchForce", "true"))))
	stack.Up().Succeeded()
	assertRolledOut(t, cluster.Get(t, object).Object, 3)
}

func TestSecretValuesStayOutOfMessages(t *testing.T) {
	t.Parallel()
	stack, ns := newStack(t)
	secret := pulumicli.Object(tc.Secret(ns, "password", map[string]string{"password": sensitive}))
	for _, test := range []struct {
		resource pulumicli.Resource
		want     string
	}{
		{pulumicli.Object(tc.New("v1", "Secret", ns, "not-base64", tc.Set("data.password", sensitive))), "base64"},
		{pulumicli.Object(tc.Service(ns, "quoted-back", tc.Set("spec.type", pulumicli.Secret(sensitive)))), "spec.type"},
		{
			pulumicli.Object(tc.Job(ns, "logged", tc.ImageFailing, tc.NeedsSecret("password"), tc.Logging("wrong password "+sensitive))),
			"wrong password",
		},
	} {
		stack.Declare(secret, test.resource.After(secret))
		result := stack.Up("--debug")
		assert.Contains(t, onlyError(t, result), test.want)
		assertKeptSecret(t, result)
	}
}
