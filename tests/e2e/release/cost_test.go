package release

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

// large is a chart of 90 objects, six of which are CRDs of about 370 KB.
func large(group string) charttest.Chart {
	chart := settings()
	for i := range 6 {
		sections := props{}
		for j := range 40 {
			fields := props{}
			for k := range 25 {
				words := fmt.Sprintf("Field %d of section %d says how part %d behaves. ", k, j, i)
				fields[fmt.Sprint("field", k)] = props{"type": "string", "description": strings.Repeat(words, 5)}
			}
			sections[fmt.Sprint("section", j)] = props{"type": "object", "properties": fields}
		}
		schema := props{"openAPIV3Schema": props{"type": "object", "properties": sections}}
		chart = with(chart, tc.CRD(group, fmt.Sprint("Part", i), false,
			tc.Set("spec.versions", []any{props{"name": "v1", "served": true, "storage": true, "schema": schema}})))
	}
	for i := range 6 {
		name := fmt.Sprint("part-", i)
		chart = with(chart, tc.Deployment("", name, "{{ .Values.image }}", 1), tc.Service("", name))
	}
	for i := range 71 {
		chart = chart.WithConfigMap(fmt.Sprint("settings-", i), map[string]string{"text": strings.Repeat("some setting ", 40)})
	}
	return chart
}

// TestCost prints the figures in docs/helm-release.md. Each step is a process of its own, as it is under the CLI.
func TestCost(t *testing.T) {
	if os.Getenv("READYWATCH_MEASURE") == "" || runtime.GOOS != "linux" {
		t.Skip("READYWATCH_MEASURE is not set")
	}
	ours, err := toolchain.Plugin(t.Context())
	require.NoError(t, err)
	for _, path := range strings.Fields(ours + " " + os.Getenv("PEER")) {
		r := newRig(t, settings())
		r.edit(large(r.group()))
		next := image(tc.ImageReady + "-2")
		for _, step := range []struct {
			name string
			run  func()
		}{
			{"preview", func() { r.preview(nil) }},
			{"up", func() { r.up(nil) }},
			{"no-op", func() { r.up(nil) }},
			{"upgrade", func() { r.up(next) }},
			{"destroy", func() { require.NoError(t, r.Delete()) }},
		} {
			r.switchTo(path, nil)
			step.run()
			usage, err := r.plugin.Usage()
			require.NoError(t, err)
			t.Logf("%s %-8s %5.2f s CPU %4d MiB", path, step.name, usage.CPU.Seconds(), usage.PeakMemory>>20)
			require.NoError(t, r.plugin.Close())
		}
	}

	r := newRig(t, settings())
	r.edit(large(r.group()))
	done := r.start(image(tc.ImageUnready), "pods available")
	start := time.Now()
	require.NoError(t, r.plugin.Cancel())
	require.Error(t, <-done)
	require.NotEmpty(t, r.ID)
	t.Logf("Cancel took %s", time.Since(start))
}
