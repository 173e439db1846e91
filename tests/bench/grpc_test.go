//go:build benchmark && linux

package bench

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const objects = 1000

// each runs count calls, as many at once as the engine would.
func each(b *testing.B, count int, call func(i int) error) {
	var calls errgroup.Group
	calls.SetLimit(parallel)
	for i := range count {
		calls.Go(func() error { return call(i) })
	}
	require.NoError(b, calls.Wait())
}

func (t trial) start() *plugin.Plugin {
	p, err := plugin.Start(t.Context(), t.binary)
	require.NoError(t, err)
	require.NoError(t, p.Configure(plugin.Map{"kubeconfig": t.kubeconfig()}))
	return p
}

func (t trial) usage(p *plugin.Plugin) plugin.Usage {
	usage, err := p.Usage()
	require.NoError(t, err)
	return usage
}

// measureCalls measures part of a running plugin's life. Its memory is the peak so far.
func (t trial) measureCalls(name string, p *plugin.Plugin, calls func()) {
	before := t.usage(p)
	t.measure(name, func() (time.Duration, uint64) {
		calls()
		after := t.usage(p)
		return after.CPU - before.CPU, after.PeakMemory
	})
}

// measureInTurn measures serial calls as recorded bytes, and then through the SDK's
// client, whose encoding takes as long as the plugin's work.
func (t trial) measureInTurn(name string, p *plugin.Plugin, steps func()) {
	calls := p.Record(steps)
	t.measureCalls(name, p, func() { require.NoError(t, p.Replay(t.Context(), calls)) })
	t.measureCalls(name+", with the caller's encoding", p, steps)
}

func BenchmarkStart(b *testing.B) {
	const repeats = 5 // it is short, and so noisy
	inTurn(b, func(t trial) {
		for range repeats {
			settings := tc.ConfigMap(cluster.Namespace(b), "settings", nil)
			var p *plugin.Plugin
			t.measure("gRPC: start to first Create", func() (time.Duration, uint64) {
				p = t.start()
				_, err := p.Resource("settings").Up(settings.Object)
				require.NoError(b, err)
				usage := t.usage(p)
				return usage.CPU, usage.PeakMemory
			})
			require.NoError(b, p.Close())
		}
	})
}

// settled waits for the controllers to finish with a namespace's Deployments, so
// that their work falls into no later measurement.
func settled(b *testing.B, namespace string, deployments int) {
	tc.Eventually(b, "the controllers have caught up", func() bool {
		sets, err := cluster.Client().AppsV1().ReplicaSets(namespace).List(b.Context(), metav1.ListOptions{})
		require.NoError(b, err)
		live, err := cluster.Client().AppsV1().Deployments(namespace).List(b.Context(), metav1.ListOptions{})
		require.NoError(b, err)
		return len(sets.Items) == deployments &&
			!slices.ContainsFunc(live.Items, func(d appsv1.Deployment) bool { return d.Status.ObservedGeneration < d.Generation })
	})
}

func BenchmarkCalls(b *testing.B) {
	inTurn(b, func(t trial) {
		p, namespace := t.start(), cluster.Namespace(b)
		all, checked := make([]*plugin.Resource, objects), make([]resource.PropertyMap, objects)
		for i := range all {
			all[i] = p.Resource("app-" + strconv.Itoa(i))
		}
		check := func(version string) {
			for i, r := range all {
				// A Deployment has a typical size, and without a wait it times the provider and not the cluster.
				var err error
				checked[i], err = r.Check(tc.Deployment(namespace, r.Name, tc.ImageReady, 0, tc.Label("version", version),
					tc.Annotate("pulumi.com/skipAwait", "true"), tc.Annotate("pulumi.com/deletionPropagationPolicy", "background")).Object)
				require.NoError(b, err)
			}
		}
		together := func(name string, call func(i int) error) {
			t.measureCalls("gRPC: 1,000 "+name, p, func() { each(b, objects, call) })
		}
		check("1")
		together("Creates", func(i int) error { return all[i].Create(checked[i]) })
		settled(b, namespace, objects)
		together("Reads", func(i int) error { return all[i].Refresh() })
		t.measureInTurn("gRPC: 1,000 Checks, in turn", p, func() { check("2") })
		t.measureInTurn("gRPC: 1,000 Diffs, in turn", p, func() {
			for i, r := range all {
				_, err := r.Diff(checked[i])
				require.NoError(b, err)
			}
		})
		together("Updates", func(i int) error { return all[i].Update(checked[i]) })
		settled(b, namespace, objects)
		together("Deletes", func(i int) error { return all[i].Delete() })
		require.NoError(b, p.Close())
		settled(b, namespace, 0)
	})
}

func BenchmarkLargeObject(b *testing.B) {
	inTurn(b, func(t trial) {
		p, crd := t.start(), largeCRD(cluster.Namespace(b)+".example.test", "Widget")
		r := p.Resource("widgets")
		_, err := r.Up(crd.Object)
		require.NoError(b, err)
		crd.SetLabels(map[string]string{"version": "2"})
		t.measureInTurn("gRPC: 20 Checks and Diffs of a large CRD", p, func() {
			for range 20 {
				checked, err := r.Check(crd.Object)
				require.NoError(b, err)
				_, err = r.Diff(checked)
				require.NoError(b, err)
			}
		})
		require.NoError(b, r.Delete())
		require.NoError(b, p.Close())
	})
}
