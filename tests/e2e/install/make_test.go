package install_test

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/internal/identity"
	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
)

func TestArchive(t *testing.T) {
	m := newMachine(t)
	// A portable build would compile every dependency again.
	out := filepath.Join(t.TempDir(), `it's "dist"`)
	m.run("make", "dist", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "PORTABLE=false", "DIST="+out)
	stem := "pulumi-resource-kubernetes-v" + identity.Version
	name := fmt.Sprintf("%s-%s-%s.tar.gz", stem, runtime.GOOS, runtime.GOARCH)
	archive := filepath.Join(out, name)
	assert.Equal(t, fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, archive))), name), read(t, filepath.Join(out, stem+"-checksums.txt")))

	m.cacheOfficial(newer)
	m.Run("plugin", "install", "resource", "kubernetes", newer, "--reinstall", "--file", archive).Succeeded()
	m.useSDK(newer)
	m.assertQuiet(newer)

	installed := filepath.Dir(m.cached(newer))
	assert.Equal(t, read(t, filepath.Join(m.checkout, "LICENSE")), read(t, filepath.Join(installed, "LICENSE")))
	assert.Regexp(t, `(?s)= helm.sh/helm/v4 v[\d.]+ =+\s+Apache License`, read(t, filepath.Join(installed, "THIRD_PARTY_LICENSES")))
	info, err := buildinfo.ReadFile(m.cached(newer))
	require.NoError(t, err)
	assert.Contains(t, info.String(), "-tags=kustomize_disable_go_plugin_support")
}

// This one sees only what is committed.
func TestInstallFromAClone(t *testing.T) {
	m := newMachine(t)
	if _, err := os.Stat(filepath.Join(m.checkout, ".git")); err != nil {
		t.Skip("this is not a git checkout")
	}
	clone := filepath.Join(t.TempDir(), "a clone")
	m.run("git", "clone", "--quiet", "--depth=1", "file://"+m.checkout, clone)
	m.checkout = clone
	m.useSDK(newer)
	assert.Contains(t, m.run("make", "install", "PROJECT="+m.Dir), "make uninstall")
	m.assertCache(nil, []string{newer})
	m.assertQuiet(newer)
	assert.Empty(t, m.run("git", "status", "--porcelain"))

	// The build that it leaves answers to the project's version outside the cache too.
	m.run("make", "uninstall")
	m.assertCache(nil, nil)
	m.addToProject(fmt.Sprintf("plugins: {providers: [{name: kubernetes, path: %q}]}", filepath.Join(clone, "bin")))
	m.assertQuiet(newer)
}

func TestInstallReplacesWhatIsCachedAndUninstallRestoresIt(t *testing.T) {
	m := newMachine(t)
	const series3 = "3.30.2"
	m.cacheOfficial(series3, older, newer)
	assert.Contains(t, m.install("VERSION=v"+older), "Not replaced: "+newer)
	m.assertCache([]string{series3, newer}, []string{older})
	m.install() // must not keep our own build in place of the official one
	m.assertCache([]string{series3}, []string{older, newer})
	m.useSDK("")
	m.assertQuiet("")

	m.run("make", "uninstall", "VERSION="+newer)
	m.assertCache([]string{series3, newer}, []string{older})
	m.run("make", "uninstall")
	m.assertCache([]string{series3, older, newer}, nil)
	assert.Contains(t, m.run("make", "uninstall"), "nothing to remove")
}

func TestInstallCoversProvidersInOldState(t *testing.T) {
	m := newMachine(t)
	m.install("VERSION=" + older)
	m.useSDK(older)
	m.assertQuiet(older)
	m.Run("stack", "init", "another").Succeeded()
	m.Run("plugin", "rm", "--all", "--yes").Succeeded()

	const unrelated = "4.20.0"
	m.cacheOfficial(older, unrelated)
	m.useSDK(newer)
	m.install("PROJECT=" + m.Dir)
	m.assertCache([]string{unrelated}, []string{older, newer})
	assert.NotContains(t, m.Destroy("--stack=dev").Succeeded().Output, tooOld)
}

func TestInstallForAProgramThatAsksForNoVersion(t *testing.T) {
	m := newMachine(t)
	m.cacheOfficial(older, newer)
	m.useSDK("")
	m.install("PROJECT=" + m.Dir)
	m.assertCache([]string{older}, []string{newer})
}

func TestRefusedInstallChangesNothing(t *testing.T) {
	m := newMachine(t)
	m.cacheOfficial(older)
	for variable, want := range map[string]string{
		"VERSION=latest":                          `"latest" is not a version`,
		"VERSION=3.30.2":                          "is not 4.x",
		"PROJECT=it's missing":                    `there is no directory "it's missing"`,
		"PROJECT=" + m.Dir:                        "finds no Kubernetes SDK",
		"PLUGIN=" + m.binary + ".missing":         "no such file",
		"PLUGIN=" + charttest.Script(t, "exit 1"): "is not a build of Readywatch",
	} {
		output, err := m.try("make", "install", "PLUGIN="+m.binary, variable)
		assert.Error(t, err, variable)
		assert.Contains(t, output, want)
		m.assertCache([]string{older}, nil)
	}
}
