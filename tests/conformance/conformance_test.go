package conformance_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/conformance"
	"github.com/readywatch/pulumi-kubernetes/tests/testcluster"
	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

var cluster *testcluster.Cluster

func TestMain(m *testing.M) { os.Exit(testcluster.Main(m, &cluster)) }

func TestConformance(t *testing.T) {
	binary, err := toolchain.Plugin(t.Context())
	require.NoError(t, err)
	suite, err := conformance.New(t.Context(), cluster, binary)
	require.NoError(t, err)
	// Not t.Parallel, which would allow only one scenario for each core.
	conformance.Each(conformance.Scenarios(), conformance.DefaultParallel, func(_ int, s conformance.Scenario) {
		t.Run(s.Name, func(t *testing.T) {
			if result := suite.Run(t.Context(), s); result.Failure != "" {
				t.Errorf("%s\n%s", result.Failure, result.Transcript)
			}
		})
	})
}

func TestAProviderThatNeverWaitsFails(t *testing.T) {
	binary, err := toolchain.Plugin(t.Context())
	require.NoError(t, err)
	hasty := filepath.Join(t.TempDir(), "hasty")
	require.NoError(t, os.Symlink(binary, hasty+".real"))
	require.NoError(t, os.WriteFile(hasty, []byte("#!/bin/sh\nPULUMI_K8S_SKIP_AWAIT=true exec \"$0.real\" \"$@\"\n"), 0o700))
	suite, err := conformance.New(t.Context(), cluster, hasty)
	require.NoError(t, err)

	all := conformance.Scenarios()
	for name, why := range map[string]string{
		"deployment/create":            "succeeded too early",
		"deployment/min-ready-seconds": "returned before",
		"job/backoff-limit":            "should have failed",
		"explain/crash-loop":           "no status line",
	} {
		scenario := all[slices.IndexFunc(all, func(s conformance.Scenario) bool { return s.Name == name })]
		assert.Contains(t, suite.Run(t.Context(), scenario).Failure, why)
	}
}

func TestNamesAreUnique(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range conformance.Scenarios() {
		assert.False(t, seen[s.Name], s.Name)
		seen[s.Name] = true
	}
}

func TestTable(t *testing.T) {
	var out strings.Builder
	failed, err := conformance.WriteTable(&out, []conformance.Result{
		{Scenario: conformance.Scenario{Name: "a", Target: 2 * time.Second}, Time: 1500 * time.Millisecond},
		{Scenario: conformance.Scenario{Name: "b"}, Failure: "too\n\tearly"},
	})
	require.NoError(t, err)
	assert.Equal(t, 1, failed)
	assert.Regexp(t, `\na +pass +1\.50s +2s *\nb +FAIL +too early\n\n1 of 2 passed\n$`, out.String())
}
