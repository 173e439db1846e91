// Package install_test puts the plugin where Pulumi finds it, in each of the
// documented ways. Its programs render files, so it needs no cluster.
package install_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/internal/identity"
	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

// SDK versions on either side of the one that the plugin is built for.
const older, newer = "4.9.1", "4.134.2"

// machine is a user's: a Pulumi home with no plugin in it, and a project.
type machine struct {
	*pulumicli.Stack
	t *testing.T
	// checkout is where make runs. binary is a build of it.
	checkout, binary string
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	t.Parallel()
	m := &machine{t: t, Stack: pulumicli.New(t, pulumicli.Options{})}
	var err error
	m.checkout, err = toolchain.Root()
	require.NoError(t, err)
	m.binary, err = toolchain.Plugin(t.Context())
	require.NoError(t, err)
	require.NoError(t, os.RemoveAll(filepath.Join(m.PulumiHome(), "plugins")))
	return m
}

// useSDK writes a program that asks for a version of the provider, as an SDK does. It may be empty.
func (m *machine) useSDK(version string) {
	m.t.Helper()
	resource := pulumicli.Object(tc.ConfigMap("", "settings", nil))
	if version != "" {
		resource = resource.With("version", version)
	}
	m.declare(resource)
}

const renderedFile = "rendered/1-manifest/v1-configmap-default-settings.yaml"

func (m *machine) declare(resource pulumicli.Resource) {
	m.t.Helper()
	m.Declare(resource)
	m.addToProject(`config: {"kubernetes:renderYamlToDirectory": {value: rendered}}`)
}

func (m *machine) addToProject(line string) {
	m.t.Helper()
	m.WriteFile("Pulumi.yaml", read(m.t, filepath.Join(m.Dir, "Pulumi.yaml"))+line+"\n")
}

// assertQuiet updates the stack, which must draw no warning and record only the version that was asked for.
func (m *machine) assertQuiet(version string) {
	m.t.Helper()
	assert.NotContains(m.t, m.Up().Succeeded().Output, "warning")
	assert.FileExists(m.t, filepath.Join(m.Dir, renderedFile))
	var stored []string
	for _, resource := range m.State().Resources {
		if resource.Type == "pulumi:providers:kubernetes" {
			text, _ := resource.Inputs["version"].(string)
			stored = append(stored, text)
		}
	}
	assert.Equal(m.t, []string{version}, stored)
}

func (m *machine) cached(version string) string {
	return filepath.Join(m.PulumiHome(), "plugins", identity.CacheEntry(version), identity.Binary)
}

// cacheOfficial puts stand-ins for the official provider into the cache. Each holds its version.
func (m *machine) cacheOfficial(versions ...string) {
	for _, version := range versions {
		charttest.WriteFile(m.t, m.cached(version), []byte(version))
	}
}

// contents lists the versions in the cache: the stand-ins, and the rest.
func (m *machine) contents() (official, ours []string) {
	paths, err := filepath.Glob(m.cached("*"))
	require.NoError(m.t, err)
	for _, path := range paths {
		if version, _ := identity.CachedVersion(filepath.Dir(path)); read(m.t, path) == version {
			official = append(official, version)
		} else {
			ours = append(ours, version)
		}
	}
	return official, ours
}

func (m *machine) assertCache(official, ours []string) {
	m.t.Helper()
	gotOfficial, gotOurs := m.contents()
	assert.ElementsMatch(m.t, official, gotOfficial, "official providers")
	assert.ElementsMatch(m.t, ours, gotOurs, "ours")
}

// try runs a command in the checkout, with this machine's Pulumi and the developer's Go.
func (m *machine) try(program string, args ...string) (string, error) {
	tools, err := toolchain.Pulumi(m.t.Context())
	require.NoError(m.t, err)
	forGo := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return !slices.ContainsFunc([]string{"GO", "CGO_", "HOME=", "XDG_"}, func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
	})
	cmd := exec.CommandContext(m.t.Context(), program, args...)
	cmd.Dir, cmd.Env = m.checkout, slices.Concat(m.Env, forGo, []string{"PATH=" + tools + ":" + os.Getenv("PATH")})
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (m *machine) run(program string, args ...string) string {
	m.t.Helper()
	output, err := m.try(program, args...)
	require.NoError(m.t, err, output)
	return output
}

// install is `make install`, without the build.
func (m *machine) install(variables ...string) string {
	m.t.Helper()
	return m.run("make", append([]string{"install", "PLUGIN=" + m.binary}, variables...)...)
}

func read(t *testing.T, path string) string {
	t.Helper()
	contents, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(contents)
}
