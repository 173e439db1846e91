package takeover_test

import (
	"encoding/base64"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// takeOver has our provider open a stack, and then update all of it.
func (p *project) takeOver() {
	p.t.Helper()
	p.stack.UsePlugin(ours, "")
	p.assertUnchanged("after the switch")
	p.removePatch()
	ran := p.hooksRun()
	assert.Empty(p.t, p.advance().Warnings())
	now := p.hooksRun()
	assert.NotEmpty(p.t, now["post-upgrade"])
	delete(now, "post-upgrade")
	assert.Equal(p.t, ran, now, "no other hook runs")
	const secretPrefix = "not-a-real-p" // whole groups of three bytes, so that its base64 is a prefix too
	state := p.stack.Export()
	assert.NotContains(p.t, state, secretPrefix)
	assert.NotContains(p.t, state, base64.StdEncoding.EncodeToString([]byte(secretPrefix)))
}

// handBack has the official provider open a stack that ours wrote last, and then update all of it.
func (p *project) handBack(upstream string) {
	p.t.Helper()
	p.stack.UsePlugin(upstream, "")
	p.assertUnchanged("after the switch back")
	p.removePatch()

	hasHookChildren := func() bool {
		return slices.ContainsFunc(p.stack.State().Resources, func(r apitype.ResourceV3) bool { return isHookChild(r.URN.Name()) })
	}
	require.True(p.t, hasHookChildren())
	ran := p.hooksRun()
	p.advance()
	assert.False(p.t, hasHookChildren())
	assert.Equal(p.t, ran, p.hooksRun())
}

// removePatch deletes a Patch that the other provider wrote, which must take its fields and leave its target.
func (p *project) removePatch() {
	p.t.Helper()
	p.stack.Destroy("--target", "**::scalePatch").Succeeded()
	web := cluster.Get(p.t, tc.Deployment(p.Name, "web", "", 0))
	require.NotNil(p.t, web)
	const byDefault = 10
	assert.EqualValues(p.t, byDefault, web.Object["spec"].(tc.Map)["revisionHistoryLimit"])
}

func TestRecordedStacks(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(recording("*", stateFile))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		name := filepath.Base(filepath.Dir(path))
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, name, ours)
			p.replay()
			if !isUpstreams(name) { // not even the hook children may change
				p.stack.Preview("--diff", "--expect-no-changes").Succeeded()
			}
			p.takeOver()
			assert.Empty(t, p.stack.Preview("--diff", "--refresh", "--expect-no-changes").Succeeded().Warnings())
		})
	}
}

func TestUpstreamsStackMovesHereAndBack(t *testing.T) {
	t.Parallel()
	upstream := peer(t)
	p := newProject(t, "theirs", upstream)
	p.create()
	p.takeOver()
	p.stack.Refresh().Succeeded()
	p.handBack(upstream)

	// Upstream has now applied every object, where at first it had only created them.
	p.stack.UsePlugin(ours, "")
	p.assertUnchanged("after the second switch")
	assert.Empty(t, changes(p.stack.Up()))
	p.advance()
	p.stack.Destroy().Succeeded()
	assert.Nil(t, cluster.Get(t, tc.New("v1", "Namespace", "", p.Name)))
}

func TestOurStackMovesToUpstream(t *testing.T) {
	t.Parallel()
	upstream := peer(t)
	p := newProject(t, "ours", ours)
	p.create()
	p.handBack(upstream)
	p.stack.Destroy().Succeeded()
}

func TestExplicitProviderMovesHereAndBack(t *testing.T) {
	t.Parallel()
	upstream := peer(t)
	stack := pulumicli.New(t, pulumicli.Options{Plugin: upstream})
	provider := pulumicli.Provider("explicit", pulumicli.Map{
		"kubeconfig": cluster.Kubeconfig(), "context": tc.ContextName, "namespace": cluster.Namespace(t),
		"kubeClientSettings": pulumicli.Map{"qps": 20.5, "burst": 40}, "helmReleaseSettings": pulumicli.Map{"driver": "configmap"},
	})
	stack.Declare(provider, pulumicli.Object(tc.ConfigMap("", "settings", nil)).Using(provider))
	stack.Up().Succeeded()
	for _, plugin := range []string{ours, upstream} {
		stack.UsePlugin(plugin, "")
		assert.Empty(t, stack.Up("--skip-preview=false").Succeeded().Steps())
	}
}

// Programs count on this to restart pods with new data. The engine deletes a named ConfigMap
// before it replaces it, and with it each dependent that an unknown spec would replace.
func TestReplacedConfigMapTakesItsDeploymentAlong(t *testing.T) {
	t.Parallel()
	for name, provider := range map[string]func(*testing.T) string{"ours": func(*testing.T) string { return ours }, "upstream": peer} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stack, ns := pulumicli.New(t, pulumicli.Options{Kubeconfig: cluster.Kubeconfig(), Plugin: provider(t)}), cluster.Namespace(t)
			deployment := tc.Deployment(ns, "web", tc.ImageReady, 1,
				tc.InContainer("envFrom", []tc.Map{{"configMapRef": tc.Map{"name": "${configmap-settings.metadata.name}"}}}))
			up := func(colour string) pulumicli.Result {
				stack.Declare(pulumicli.Object(tc.ConfigMap(ns, "settings", map[string]string{"colour": colour})), pulumicli.Object(deployment))
				return stack.Up().Succeeded()
			}
			up("blue")
			before := cluster.Get(t, deployment)
			assert.Contains(t, up("green").Steps()["deployment-web"], apitype.OpReplace)
			assert.NotEqual(t, before.GetUID(), cluster.Get(t, deployment).GetUID())
		})
	}
}
