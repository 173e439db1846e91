package plugin

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
