//go:build benchmark && linux

package bench

import (
	"strconv"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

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

func BenchmarkStart(b *testing.B) {
	inTurn(b, func(t trial) {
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
		together("Reads", func(i int) error { return all[i].Refresh() })
		t.measureCalls("gRPC: 1,000 Checks, in turn", p, func() { check("2") })
		t.measureCalls("gRPC: 1,000 Diffs, in turn", p, func() {
			for i, r := range all {
				_, err := r.Diff(checked[i])
				require.NoError(b, err)
			}
		})
		together("Updates", func(i int) error { return all[i].Update(checked[i]) })
		together("Deletes", func(i int) error { return all[i].Delete() })
		require.NoError(b, p.Close())
	})
}
