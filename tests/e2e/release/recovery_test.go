package release

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin/congestion"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// kill kills the provider while it waits for pods that never become ready.
func (r *rig) kill() {
	r.t.Helper()
	r.restart(nil)
	before := r.State
	done := r.start(image(tc.ImageUnready), "pods available")
	require.NoError(r.t, r.plugin.Kill())
	require.Error(r.t, <-done)
	r.State = before
	r.restart(nil)
}

func TestKilledInstallIsFoundByItsMark(t *testing.T) {
	t.Parallel()
	r := newRig(t, shop())
	r.base["name"] = nil
	r.kill()
	uid := r.web().GetUID()

	name := plugin.Get(r.preview(nil).Checked, "name").(string)
	assert.Equal(t, map[string]string{name + ".v1": "pending-install"}, history(t, r.ns))
	r.up(nil)
	assert.Equal(t, map[string]string{name + ".v1": "superseded", name + ".v2": "deployed"}, history(t, r.ns))
	assert.Equal(t, uid, r.web().GetUID())
}

func TestKilledUpgradeIsUndoneByTheOldProgram(t *testing.T) {
	t.Parallel()
	r := newRig(t, shop())
	r.up(nil)
	r.kill()
	assert.Equal(t, plugin.OpUpdate, r.up(nil).Op)
	r.revisions("superseded", "failed", "deployed")
	assert.Nil(t, field(r.web(), "status", "unavailableReplicas"))
}

func TestRunThatIsAliveIsLeftAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, shop())
	second := *r
	second.restart(nil)
	proxy := r.proxied()
	done := r.start(image(tc.ImageUnready), "pods available")
	congestion.Cause(t, r.plugin, proxy) // its heartbeat must get through

	assert.ErrorContains(t, second.try(nil), "another run of this stack is at work")
	second.Name = "another"
	assert.ErrorContains(t, second.try(nil), "is pending-install")
	r.revisions("pending-install")
	require.NoError(t, r.plugin.Cancel())
	assert.ErrorContains(t, <-done, "cancelled")
}

func TestHelmsOwnOperationIsLeftAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, shop())
	r.up(nil)
	theirs := r.helmCommand("upgrade", "shop", r.dir, "--wait", "--set", "image="+tc.ImageUnready)
	require.NoError(t, theirs.Start())
	tc.Eventually(t, "helm is at work", func() bool { return history(t, r.ns)["shop.v2"] != "" })
	require.NoError(t, theirs.Process.Kill())
	require.Error(t, theirs.Wait())

	r.unchanged(nil)
	blue := values(props{"colour": "blue"})
	r.preview(blue)
	assert.Contains(t, r.said(), "is pending-upgrade")
	assert.ErrorContains(t, r.try(blue), "run `helm rollback shop --namespace "+r.ns+"`")
	r.revisions("deployed", "pending-upgrade")
}

func TestReplacementThatTakesOverIsNotUninstalled(t *testing.T) {
	t.Parallel()
	r := newRig(t, shop())
	require.Error(t, r.try(image(tc.ImageInvalid)))
	replaced := r.On(r.plugin)
	r.State = plugin.State{}
	assert.ErrorContains(t, r.try(nil), "exists already (revision 1, failed)")

	r.up(props{"replace": true})
	require.NoError(t, replaced.Delete())
	assert.NotNil(t, r.web())
	require.NoError(t, r.Delete())
	assert.Nil(t, r.web())
}
