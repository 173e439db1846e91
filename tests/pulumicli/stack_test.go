package pulumicli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
)

// These programs have no resources, so any file serves as their provider.
var unusedPlugin = pulumicli.Options{Plugin: os.Args[0]}

func TestStateMovesBetweenStacks(t *testing.T) {
	t.Parallel()
	from, to := pulumicli.New(t, unusedPlugin), pulumicli.New(t, unusedPlugin)
	from.WriteFile("files/greeting.txt", "hello")
	from.Write(pulumicli.Program{
		Variables: pulumicli.Map{"greeting": pulumicli.Map{"fn::readFile": "files/greeting.txt"}},
		Outputs:   pulumicli.Map{"greeting": "${greeting}", "password": pulumicli.Secret("hunter2")},
	})
	assert.True(t, from.Up().Succeeded().Finished("test-dev"))

	checkpoint := from.Export()
	assert.NotContains(t, checkpoint, "hunter2")
	to.Import(checkpoint)
	assert.Equal(t, "hello", to.State().Outputs()["greeting"])
	assert.Contains(t, to.Export("--show-secrets"), "hunter2")
}

func TestTheUsersEnvironmentIsNotPassedOn(t *testing.T) {
	for _, name := range []string{"KUBECONFIG", "KUBERNETES_SERVICE_HOST", "HELM_NAMESPACE", "PULUMI_ACCESS_TOKEN", "PULUMI_HOME"} {
		t.Setenv(name, "the-users-own")
	}
	workspace, err := pulumicli.NewWorkspace(t.Context(), t.TempDir())
	assert.NoError(t, err)
	assert.NotContains(t, strings.Join(workspace.Command(t.Context(), "version").Environ(), "\n"), "the-users-own")
}
