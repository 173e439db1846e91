//go:build linux

// Package operator_test runs the provider as the Pulumi Kubernetes Operator
// does: in a pod, as its service account, over and over.
package operator_test

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

var cluster *tc.Cluster

func TestMain(m *testing.M) { os.Exit(tc.Main(m, &cluster)) }

// inPod runs a command with the files of $ACCOUNT at client-go's fixed path, and
// a read-only $HOME. Only that command sees the mounts.
const inPod = `exec unshare --map-root-user --mount --propagation private sh -ec '
	mount -n -t tmpfs none /var/run
	mkdir -p /var/run/secrets/kubernetes.io
	ln -s "$ACCOUNT" /var/run/secrets/kubernetes.io/serviceaccount
	mount -n --bind -o ro "$HOME" "$HOME"
	test ! -w "$HOME"
	exec "$@"' sh`

const firstToken = "the-first-token"

// pod is a stack whose provider has no kubeconfig, and a role in one namespace.
type pod struct {
	*pulumicli.Stack
	t         *testing.T
	namespace string
	// proxy takes any token, and acts as the service account.
	proxy   *faultproxy.Proxy
	account string
}

func newPod(t *testing.T, rules []rbacv1.PolicyRule) *pod {
	t.Helper()
	t.Parallel()
	p := &pod{t: t, account: t.TempDir()}
	probe := exec.CommandContext(t.Context(), "sh", "-c", inPod+" true")
	probe.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "ACCOUNT=" + p.account}
	if output, err := probe.CombinedOutput(); err != nil {
		t.Skipf("a pod's files need a private mount namespace, which this machine does not allow: %v: %s", err, output)
	}

	p.namespace = cluster.Namespace(t)
	user, err := cluster.User(p.grant(rules))
	require.NoError(t, err)
	p.proxy, err = faultproxy.Start(user)
	require.NoError(t, err)
	t.Cleanup(p.proxy.Close)
	p.mount("ca.crt", string(p.proxy.Config().CAData))
	p.mount("namespace", p.namespace)
	p.mount("token", firstToken)

	server, err := url.Parse(p.proxy.Config().Host)
	require.NoError(t, err)
	binary, err := toolchain.Plugin(t.Context())
	require.NoError(t, err)
	p.Stack = pulumicli.New(t, pulumicli.Options{
		Plugin: charttest.Script(t, inPod+` "$PLUGIN" "$@"`),
		Env: []string{
			"PLUGIN=" + binary, "ACCOUNT=" + p.account,
			"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port(),
		},
	})
	return p
}

// mount replaces one of the service account's files in one step, as the kubelet does.
func (p *pod) mount(name, contents string) {
	next := charttest.WriteFile(p.t, filepath.Join(p.account, "next"), []byte(contents))
	require.NoError(p.t, os.Rename(next, filepath.Join(p.account, name)))
}

// grant binds the rules to a service account, and returns its user name once they are in force.
func (p *pod) grant(rules []rbacv1.PolicyRule) string {
	const name, version = "pulumi", rbacv1.GroupName + "/v1"
	cluster.Apply(p.t, tc.New(version, "Role", p.namespace, name, tc.Set("rules", rules)))
	cluster.Apply(p.t, tc.New(version, "RoleBinding", p.namespace, name,
		tc.Set("roleRef", rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name}),
		tc.Set("subjects", []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: p.namespace, Name: name}})))
	user := strings.Join([]string{"system:serviceaccount", p.namespace, name}, ":")
	tc.Eventually(p.t, "the role is in force", func() bool {
		review, err := cluster.Client().AuthorizationV1().SubjectAccessReviews().Create(p.t.Context(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{
				User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: p.namespace, Verb: "get", Resource: "secrets"},
			},
		}, metav1.CreateOptions{})
		return err == nil && review.Status.Allowed
	})
	return user
}

// documentedRules reads the Role that the manual gives.
func documentedRules(t *testing.T) []rbacv1.PolicyRule {
	t.Helper()
	page, err := os.ReadFile("../../../docs/operator.md")
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)```yaml\n(apiVersion: [^\n]*\nkind: Role\n.*?)```").FindSubmatch(page)
	require.NotNil(t, block, "the page has no Role")
	var role rbacv1.Role
	require.NoError(t, yaml.UnmarshalStrict(block[1], &role))
	return role.Rules
}
