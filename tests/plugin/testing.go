package plugin

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
)

// Configured starts and configures a plugin for one test. When the test ends
// the plugin must shut down cleanly, and a failed test shows what it said.
func Configured(tb testing.TB, path string, config Map, env ...string) *Plugin {
	tb.Helper()
	p, err := Start(context.WithoutCancel(tb.Context()), path, env...)
	require.NoError(tb, err)
	tb.Cleanup(func() {
		assert.NoError(tb, p.Close())
		if tb.Failed() {
			tb.Logf("the plugin logged:\n%s\nand printed:\n%s", p.Logs(), p.Output())
		}
	})
	require.NoError(tb, p.Configure(config))
	return p
}

// Congest has our plugin send reads that proxy never answers, until it has as many
// open as it allows itself, and more queued. It cancels the plugin when the test ends.
func Congest(tb testing.TB, p *Plugin, proxy *faultproxy.Proxy) {
	tb.Helper()
	const bound, calls = 64, 80
	namespaces := faultproxy.Resource("namespaces").And(faultproxy.Verb("get"))
	before := len(proxy.Requests(namespaces))
	proxy.Inject(namespaces, faultproxy.Hang)
	var reads sync.WaitGroup
	for range calls {
		r := p.Resource("congestion")
		r.Type = Token("v1", "Namespace")
		reads.Go(func() { _ = r.Import("default") })
	}
	tb.Cleanup(func() {
		_ = p.Cancel()
		reads.Wait()
	})
	require.Eventually(tb, func() bool { return len(proxy.Requests(namespaces)) >= before+bound }, time.Minute, 10*time.Millisecond)
}
