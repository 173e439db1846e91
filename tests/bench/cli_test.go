//go:build benchmark && linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

var inParallel = "--parallel=" + strconv.Itoa(parallel)

// meteredStack is a stack whose plugin runs under the meter.
type meteredStack struct {
	*pulumicli.Stack
	trial trial
	log   string
}

func (t trial) stack() meteredStack {
	dir := t.TempDir()
	meter, log := filepath.Join(dir, "meter"), filepath.Join(dir, "log")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", meter, "./meter").CombinedOutput()
	require.NoError(t, err, "%s", output)
	s := meteredStack{pulumicli.New(t.B, pulumicli.Options{
		Kubeconfig: t.kubeconfig(), Plugin: meter, Env: []string{"METER_PLUGIN=" + t.binary, "METER_LOG=" + log},
	}), t, log}
	// The CLI caches a plugin's schema on first use, as it has on a user's machine.
	s.Declare(pulumicli.Object(tc.ConfigMap("default", "warm-up", nil)))
	s.Preview().Succeeded()
	return s
}

// measure sums the CPU of every plugin process that commands start, and takes the largest one's memory.
func (s meteredStack) measure(name string, commands func()) {
	require.NoError(s.trial, os.WriteFile(s.log, nil, 0o600))
	s.trial.measure(name, func() (cpu time.Duration, memory uint64) {
		commands()
		lines, err := os.ReadFile(s.log)
		require.NoError(s.trial, err)
		require.NotEmpty(s.trial, lines)
		for line := range strings.Lines(string(lines)) {
			var used time.Duration
			var peak uint64
			_, err := fmt.Sscan(line, &used, &peak)
			require.NoError(s.trial, err)
			cpu, memory = cpu+used, max(memory, peak)
		}
		return cpu, memory
	})
}

func (s meteredStack) preview()      { s.Preview(inParallel).Succeeded() }
func (s meteredStack) up()           { s.Up(inParallel).Succeeded() }
func (s meteredStack) previewAndUp() { s.Up(inParallel, "--skip-preview=false").Succeeded() }
func (s meteredStack) refresh()      { s.Refresh(inParallel).Succeeded() }
func (s meteredStack) destroy()      { s.Destroy(inParallel).Succeeded() }

// apps declares for each app a ConfigMap, a two-replica Deployment and a Service.
func apps(namespace string, count int, image string) (resources []pulumicli.Resource) {
	for i := range count {
		name := "app-" + strconv.Itoa(i)
		resources = append(resources,
			pulumicli.Object(tc.ConfigMap(namespace, name, map[string]string{"greeting": "hello"})),
			pulumicli.Object(tc.Deployment(namespace, name, image, 2)),
			pulumicli.Object(tc.Service(namespace, name)))
	}
	return resources
}

func BenchmarkOneApp(b *testing.B) {
	inTurn(b, func(t trial) {
		s := t.stack()
		s.Declare(apps(cluster.Namespace(b), 1, tc.ImageReady)...)
		s.measure("One app, preview and up", s.previewAndUp)
		s.destroy()
	})
}

func BenchmarkSixtyApps(b *testing.B) {
	inTurn(b, func(t trial) {
		s, namespace := t.stack(), cluster.Namespace(b)
		s.Declare(apps(namespace, 60, tc.ImageReady)...)
		s.measure("Create 60 apps", s.up)
		s.measure("Refresh 60 apps", s.refresh)
		s.Declare(apps(namespace, 60, tc.ImageReady+"-2")...)
		s.measure("Update 60 Deployments", s.up)
		s.measure("Destroy 60 apps", s.destroy)
	})
}

func BenchmarkPreview(b *testing.B) {
	inTurn(b, func(t trial) {
		s := t.stack()
		s.Declare(apps(cluster.Namespace(b), 100, tc.ImageReady)...)
		s.measure("Preview 100 apps", s.preview)
	})
}
