package release

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func (r *rig) scale(manager string) {
	r.t.Helper()
	_, err := cluster.For(r.web()).Patch(r.t.Context(), "web", types.MergePatchType, []byte(`{"spec":{"replicas":2}}`),
		metav1.PatchOptions{FieldManager: manager}, "scale")
	require.NoError(r.t, err)
}

func TestDriftIsRepaired(t *testing.T) {
	t.Parallel()
	r := newRig(t, shop())
	widget := tc.New(r.group()+"/v1", "Widget", r.ns, "one", tc.Set("spec.sizes", []int{1}))
	cluster.Apply(t, tc.CRD(r.group(), "Widget", false))
	r.edit(with(shop(), widget, tc.Secret("", "key", map[string]string{"key": "original"})))
	r.up(nil)

	require.NoError(t, cluster.Client().CoreV1().Services(r.ns).Delete(t.Context(), "web", metav1.DeleteOptions{}))
	cluster.Apply(t, tc.With(widget, tc.Set("spec.sizes", []int{1, 2})))
	cluster.Apply(t, tc.Secret(r.ns, "key", map[string]string{"key": "tampered"}))
	r.scale("kubectl")
	r.unchanged(nil)
	r.refresh()
	assert.Equal(t, props{
		"Service " + r.ns + "/web": "deleted", "Widget " + r.ns + "/one": "spec.sizes[1]",
		"Secret " + r.ns + "/key": "data.key", "Deployment " + r.ns + "/web": "spec.replicas",
	}, r.output("drift"))

	r.IgnoreChanges = []string{`drift["Secret ` + r.ns + `/key"]`}
	assert.Len(t, r.preview(nil).Diff.DetailedDiff, 3)
	r.IgnoreChanges = []string{"drift"}
	r.unchanged(nil)
	r.IgnoreChanges = nil

	r.proxied().Inject(faultproxy.DryRuns, faultproxy.Status(403))
	r.refresh()
	assert.Equal(t, "data.key", r.output(`drift["Secret `+r.ns+`/key"]`), "a reader needs no dry run")

	r.restart(nil)
	r.preview(nil)
	assert.Contains(t, r.said(), "/web is repaired (deleted)")
	assert.Equal(t, plugin.OpUpdate, r.up(nil).Op)
	assert.Equal(t, []any{int64(1)}, field(cluster.Get(t, widget), "spec", "sizes"))
	r.refresh()
	r.unchanged(nil)
}

func TestWhatOthersMayChangeIsNoDrift(t *testing.T) {
	t.Parallel()
	certificate := tc.New("v1", "Secret", "", "certificate", tc.Set("data", props{"tls.crt": ""}), tc.Set("stringData", props{"plain": "text"}))
	r := newRig(t, with(settings().WithConfigMap("settings", map[string]string{"colour": "the later one"}), certificate,
		tc.Deployment("", "web", tc.ImageReady, 1, tc.InContainer("resources.limits.cpu", 0.5), tc.Label("app.kubernetes.io/managed-by", "me"),
			tc.Set("spec.template.metadata.annotations", nil), tc.InPod("hostNetwork", false)),
		tc.Job("", "once", tc.ImageFinished, tc.Set("spec.ttlSecondsAfterFinished", 0)),
	))
	r.up(nil)
	cluster.Apply(t, tc.Secret(r.ns, "certificate", map[string]string{"tls.crt": "issued"}))
	cluster.Apply(t, tc.ConfigMap(r.ns, "settings", map[string]string{"added": "by hand"}, tc.Label("team", "blue")))
	r.scale("kube-controller-manager")
	tc.Eventually(t, "the Job expires", func() bool { return r.live("batch/v1", "Job", "once") == nil })
	r.refresh()
	assert.Nil(t, r.output("drift"))
	r.unchanged(nil)
}
