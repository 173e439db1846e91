package install_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/internal/identity"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
)

const tooOld = "is expected to have version >="

// linkedInto returns a new directory with a name, which holds the plugin.
func (m *machine) linkedInto(name string) string {
	dir := filepath.Join(m.t.TempDir(), name)
	require.NoError(m.t, os.Mkdir(dir, 0o700))
	require.NoError(m.t, os.Symlink(m.binary, filepath.Join(dir, identity.Binary)))
	return dir
}

func TestProjectPlugin(t *testing.T) {
	m := newMachine(t)
	m.cacheOfficial(older, newer)
	use := func(version, dir string) {
		m.useSDK(version)
		m.addToProject(fmt.Sprintf("plugins: {providers: [{name: kubernetes, path: %q}]}", dir))
	}
	for _, version := range []string{"", older} {
		use(version, m.linkedInto("bin"))
		m.assertQuiet(version)
	}
	use(newer, m.linkedInto("bin"))
	assert.Contains(t, m.Preview().Succeeded().Output, tooOld)
	use(newer, m.linkedInto(identity.CacheEntry(newer)))
	m.assertQuiet(newer)
}

func TestPluginOnPath(t *testing.T) {
	m := newMachine(t)
	m.cacheOfficial(older)
	m.Env = append(m.Env, "PULUMI_IGNORE_AMBIENT_PLUGINS=false", "PATH="+m.linkedInto("bin")+":"+os.Getenv("PATH"))
	m.useSDK(older)
	output := m.Up().Succeeded().Output
	assert.Contains(t, output, "from $PATH")
	assert.NotContains(t, output, tooOld)
}

func TestAttach(t *testing.T) {
	m := newMachine(t)
	plugin := exec.CommandContext(t.Context(), m.binary)
	plugin.Dir, plugin.Env = m.Dir, m.Env
	stdout, err := plugin.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, plugin.Start())
	port, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	m.Env = append(m.Env, "PULUMI_DEBUG_PROVIDERS=kubernetes:"+strings.TrimSpace(port))

	// One process serves one engine after another, each of which cancels it on leaving.
	m.declare(pulumicli.Resource{Name: "group", Type: "kubernetes:yaml/v2:ConfigGroup", Properties: pulumicli.Map{
		"yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}",
	}})
	assert.Contains(t, m.Up("--skip-preview=false").Succeeded().Statuses().String(), "rendered ", "messages reach the engine")
	m.assertQuiet("")
	m.Destroy().Succeeded()
	assert.NoFileExists(t, filepath.Join(m.Dir, renderedFile))

	require.NoError(t, plugin.Process.Signal(os.Interrupt))
	assert.NoError(t, plugin.Wait())
}
