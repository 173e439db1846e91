package pulumicli

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

// Options configures a [Stack].
type Options struct {
	// Kubeconfig is the contents of the file that KUBECONFIG names. Without it there is no ambient cluster.
	Kubeconfig string
	// Plugin is the provider's path. It defaults to ours, built from the checkout.
	Plugin string
	// PluginVersion is the version that it is installed as. It defaults to ours.
	PluginVersion string
	// Env holds further "NAME=value" pairs.
	Env []string
}

// Stack is an empty stack in a workspace of its own, for one test. Any trouble
// other than the CLI's own exit code fails the test.
type Stack struct {
	*Workspace
	tb testing.TB
}

// New creates a stack.
func New(tb testing.TB, options Options) *Stack {
	tb.Helper()
	// Not tb.TempDir, whose name can be too long for a socket or unfit for a URL.
	root, err := os.MkdirTemp("", "readywatch-stack-")
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, os.RemoveAll(root)) })
	workspace, err := NewWorkspace(tb.Context(), root)
	require.NoError(tb, err)
	s := &Stack{Workspace: workspace, tb: tb}

	if options.Kubeconfig != "" {
		path := filepath.Join(root, "kubeconfig")
		require.NoError(tb, os.WriteFile(path, []byte(options.Kubeconfig), 0o600))
		s.Env = append(s.Env, "KUBECONFIG="+path)
	}
	s.Env = append(s.Env, options.Env...)
	s.UsePlugin(options.Plugin, options.PluginVersion)
	s.Declare()
	s.Run("stack", "init", StackName).Succeeded()
	return s
}

// UsePlugin makes a binary the only installed provider. Empty arguments mean ours.
func (s *Stack) UsePlugin(path, version string) {
	s.tb.Helper()
	var err error
	if path == "" {
		path, err = toolchain.Plugin(s.tb.Context())
	} else {
		path, err = filepath.Abs(path)
	}
	require.NoError(s.tb, err)
	plugins := filepath.Join(s.PulumiHome(), "plugins")
	dir := filepath.Join(plugins, "resource-kubernetes-v"+cmp.Or(version, toolchain.PluginVersion))
	require.NoError(s.tb, os.RemoveAll(plugins))
	require.NoError(s.tb, os.MkdirAll(dir, 0o700))
	require.NoError(s.tb, os.Symlink(path, filepath.Join(dir, toolchain.PluginName)))
}

// Declare replaces the program by one that has only these resources.
func (s *Stack) Declare(resources ...Resource) {
	s.tb.Helper()
	s.Write(Program{Resources: resources})
}

// Write replaces the program.
func (s *Stack) Write(program Program) {
	s.tb.Helper()
	text, err := program.render()
	require.NoError(s.tb, err)
	s.WriteFile("Pulumi.yaml", text)
}

// WriteFile writes a file into the project, executable so that it may be a script, and returns its path.
func (s *Stack) WriteFile(name, contents string) string {
	s.tb.Helper()
	path := filepath.Join(s.Dir, name)
	require.NoError(s.tb, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s.tb, toolchain.WriteScript(path, contents))
	return path
}

// Up runs `pulumi up` without a preview. Pass "--skip-preview=false" for one.
func (s *Stack) Up(flags ...string) Result { return s.StartUp(flags...).Wait() }

// StartUp is [Stack.Up] without the wait.
func (s *Stack) StartUp(flags ...string) *Run { return s.change("up", flags) }

// Preview runs `pulumi preview`.
func (s *Stack) Preview(flags ...string) Result {
	return s.startLogged(append([]string{"preview"}, flags...)).Wait()
}

// Refresh runs `pulumi refresh` without a preview.
func (s *Stack) Refresh(flags ...string) Result { return s.change("refresh", flags).Wait() }

// Destroy runs `pulumi destroy` without a preview.
func (s *Stack) Destroy(flags ...string) Result { return s.change("destroy", flags).Wait() }

func (s *Stack) change(command string, flags []string) *Run {
	return s.startLogged(append([]string{command, "--yes", "--skip-preview"}, flags...))
}

// Run runs any other command. Its result has no events.
func (s *Stack) Run(args ...string) Result { return s.start("", args).Wait() }

// Export returns the stack's checkpoint. Secrets stay encrypted unless "--show-secrets" is passed.
func (s *Stack) Export(flags ...string) string {
	s.tb.Helper()
	path := filepath.Join(s.tb.TempDir(), "state.json")
	s.Run(append([]string{"stack", "export", "--file", path}, flags...)...).Succeeded()
	checkpoint, err := os.ReadFile(path)
	require.NoError(s.tb, err)
	return string(checkpoint)
}

// Import replaces the stack's checkpoint.
func (s *Stack) Import(checkpoint string) {
	s.tb.Helper()
	path := filepath.Join(s.tb.TempDir(), "state.json")
	require.NoError(s.tb, os.WriteFile(path, []byte(checkpoint), 0o600))
	s.Run("stack", "import", "--file", path).Succeeded()
}

// State is a decoded checkpoint.
type State struct{ apitype.DeploymentV3 }

// State returns [Stack.Export], decoded.
func (s *Stack) State(flags ...string) State {
	s.tb.Helper()
	var checkpoint struct{ Deployment State }
	require.NoError(s.tb, json.Unmarshal([]byte(s.Export(flags...)), &checkpoint))
	return checkpoint.Deployment
}

// Resource returns the first resource with a name, or nil.
func (s State) Resource(name string) *apitype.ResourceV3 {
	for i, r := range s.Resources {
		if r.URN.Name() == name {
			return &s.Resources[i]
		}
	}
	return nil
}

// Outputs returns the stack's outputs.
func (s State) Outputs() Map {
	if root := s.Resource(ProjectName + "-" + StackName); root != nil {
		return root.Outputs
	}
	return nil
}
