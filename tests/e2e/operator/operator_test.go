//go:build linux

package operator_test

import (
	"io/fs"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// application returns a function that declares plain objects, a Chart and a
// Release. None names a namespace, so all go to the pod's.
func (p *pod) application() (declare func(image string)) {
	chart := charttest.New("app", "1.0.0").
		WithConfigMap("{{ .Release.Name }}", map[string]string{"image": "{{ .Values.image }}"}).
		With("templates/hook.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-hook",`+
			` annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}}`)
	repository := charttest.NewRepository(p.t, charttest.Options{}, chart)
	return func(image string) {
		fromChart := pulumicli.Map{"chart": "app", "repositoryOpts": pulumicli.Map{"repo": repository.URL}, "values": pulumicli.Map{"image": image}}
		label := tc.Annotate("image", image)
		p.Declare(
			pulumicli.Object(tc.Service("", "web", label)),
			pulumicli.Object(tc.Deployment("", "web", image, 1)),
			pulumicli.Object(tc.Secret("", "key", map[string]string{"key": "not-a-real-key"}, label)),
			pulumicli.Resource{Name: "chart", Type: "kubernetes:helm.sh/v4:Chart", Properties: fromChart},
			pulumicli.Resource{Name: "release", Type: "kubernetes:helm.sh/v3:Release", Properties: fromChart},
		)
	}
}

func TestTokenRotatesDuringAnUpdate(t *testing.T) {
	p := newPod(t, documentedRules(t))
	web := pulumicli.Object(tc.Deployment("", "web", tc.ImageHeld, 1))
	p.Declare(web, pulumicli.Object(tc.ConfigMap("", "later", nil)).After(web), pulumicli.Resource{
		Name: "release", Type: "kubernetes:helm.sh/v3:Release",
		Properties: pulumicli.Map{"chart": charttest.New("app", "1.0.0").WithConfigMap("released", nil).Dir(t)},
	}.After(web))
	run := p.StartUp()
	run.UntilSaid("0/1 updated pods available")
	require.NotEmpty(t, p.proxy.Requests(faultproxy.Bearer(firstToken)))

	p.mount("token", "the-second-token")
	p.proxy.Inject(faultproxy.Not(faultproxy.Bearer("the-second-token")), faultproxy.Status(http.StatusUnauthorized))
	p.proxy.EndWatches()
	cluster.Node().Release(p.namespace)

	assert.Empty(t, run.Wait().Succeeded().Warnings())
	for _, name := range []string{"later", "released"} {
		assert.NotNil(t, cluster.Get(t, tc.ConfigMap(p.namespace, name, nil)), name)
	}
}

func TestRepeatedUpdatesLeaveNothing(t *testing.T) {
	p := newPod(t, documentedRules(t))
	p.application()(tc.ImageReady)
	assert.Empty(t, p.Up().Succeeded().Warnings())
	writes, secrets := len(p.proxy.Requests(faultproxy.Writes)), p.secretVersions()
	require.Len(t, secrets, 2, "the program's, and Helm's first revision")

	for _, flags := range [][]string{nil, {"--refresh"}, {"--refresh", "--skip-preview=false"}} {
		assert.Empty(t, p.Up(append(flags, "--expect-no-changes")...).Succeeded().Warnings())
	}
	assert.Empty(t, p.proxy.Requests(faultproxy.Writes)[writes:])
	assert.Equal(t, secrets, p.secretVersions())
	assert.Empty(t, filesIn(t, p.TempDir))
	assert.ElementsMatch(t, []string{"Pulumi.yaml", "Pulumi.dev.yaml"}, filesIn(t, p.Dir))
}

func (p *pod) secretVersions() map[string]string {
	list, err := cluster.Client().CoreV1().Secrets(p.namespace).List(p.t.Context(), metav1.ListOptions{})
	require.NoError(p.t, err)
	versions := map[string]string{}
	for _, secret := range list.Items {
		versions[secret.Name] = secret.ResourceVersion
	}
	return versions
}

func filesIn(t *testing.T, dir string) (names []string) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != dir {
			names = append(names, entry.Name())
		}
		return err
	}))
	return names
}
