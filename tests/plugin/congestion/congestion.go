// Package congestion uses up a plugin's bound on open requests.
package congestion

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
)

// Cause has our plugin send reads that proxy never answers, until it has as many
// open as it allows itself, and more queued. It cancels the plugin when the test ends.
func Cause(tb testing.TB, p *plugin.Plugin, proxy *faultproxy.Proxy) {
	tb.Helper()
	const bound, calls = 64, 80
	namespaces := faultproxy.Resource("namespaces").And(faultproxy.Verb("get"))
	before := len(proxy.Requests(namespaces))
	proxy.Inject(namespaces, faultproxy.Hang)
	var reads sync.WaitGroup
	for range calls {
		r := p.Resource("congestion")
		r.Type = plugin.Token("v1", "Namespace")
		reads.Go(func() { _ = r.Import("default") })
	}
	tb.Cleanup(func() {
		_ = p.Cancel()
		reads.Wait()
	})
	require.Eventually(tb, func() bool { return len(proxy.Requests(namespaces)) >= before+bound }, time.Minute, 10*time.Millisecond)
}
