//go:build benchmark && linux

// Package bench measures our plugin, and the one at $PEER, on one test cluster
// behind a proxy that adds latency. Run it with `make bench`.
package bench

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

const (
	latency  = 20 * time.Millisecond
	parallel = 32
)

var (
	runs    = flag.Int("runs", 3, "how many runs each median is taken from")
	cluster *tc.Cluster
	results table
)

func TestMain(m *testing.M) {
	code := tc.Main(m, &cluster)
	results.print(os.Stdout)
	os.Exit(code)
}

// trial is one plugin's turn at a scenario.
type trial struct {
	*testing.B
	binary string
	peer   bool
	proxy  *faultproxy.Proxy
}

// inTurn runs a scenario for each plugin alternately, and swaps who goes first,
// so that drift in the machine hits both.
func inTurn(b *testing.B, scenario func(trial)) {
	ours, err := toolchain.Plugin(b.Context())
	require.NoError(b, err)
	binaries := []string{installed(b, ours)}
	if peer := os.Getenv("PEER"); peer != "" {
		binaries = append(binaries, installed(b, peer))
	}
	for run := range *runs {
		for turn := range binaries {
			i := (run + turn) % len(binaries)
			proxy, err := faultproxy.Start(cluster.Config())
			require.NoError(b, err)
			proxy.Inject(faultproxy.All, faultproxy.Delay(latency))
			scenario(trial{b, binaries[i], i == 1, proxy})
			proxy.Close()
		}
	}
}

// installed copies a binary. How a file came into the page cache decides how much of
// it counts as resident, by tens of MiB, so both plugins must come the same way.
func installed(b *testing.B, binary string) string {
	path := filepath.Join(b.TempDir(), toolchain.PluginName)
	require.NoError(b, exec.CommandContext(b.Context(), "cp", binary, path).Run())
	return path
}

func (t trial) kubeconfig() string { return tc.KubeconfigFor(t.proxy.Config()) }

// measure records the time and traffic of work, which reports the plugin's own use.
func (t trial) measure(name string, work func() (cpu time.Duration, memory uint64)) {
	requests, bytes, start := len(t.proxy.Requests(faultproxy.All)), t.proxy.BytesRead(), time.Now()
	cpu, memory := work()
	const mebibyte = 1 << 20
	results.add(name, t.peer, sample{
		time.Since(start).Seconds(), cpu.Seconds(), float64(memory) / mebibyte,
		float64(len(t.proxy.Requests(faultproxy.All)) - requests), float64(t.proxy.BytesRead()-bytes) / mebibyte,
	})
}
