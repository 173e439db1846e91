package pulumicli

import (
	"context"
	"io"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Automation returns the same stack as the Automation API sees it, with an inline Go program.
func (s *Stack) Automation(program pulumi.RunFunc) *auto.Stack {
	s.tb.Helper()
	version, err := semver.ParseTolerant(s.Run("version").Succeeded().Output)
	require.NoError(s.tb, err)
	stack, err := auto.SelectStackInlineSource(s.tb.Context(), StackName, ProjectName, program,
		auto.WorkDir(s.Dir), auto.Pulumi(automationCLI{s.Workspace, version}))
	require.NoError(s.tb, err)
	return &stack
}

// Register declares an object in an inline program, with the name and type that [Object]
// gives it. Unlike YAML, it takes types that are not in the schema, as the SDKs' CustomResource does.
func Register(ctx *pulumi.Context, object *unstructured.Unstructured, options ...pulumi.ResourceOption) (pulumi.Resource, error) {
	declared, state := Object(object), &pulumi.CustomResourceState{}
	return state, ctx.RegisterResource(declared.Type, declared.Name, pulumi.ToMap(declared.Properties), state, options...)
}

// automationCLI replaces the Automation API's runner, which would pass this process's environment on.
type automationCLI struct {
	workspace *Workspace
	version   semver.Version
}

func (c automationCLI) Version() semver.Version { return c.version }

func (c automationCLI) Run(
	ctx context.Context, dir string, stdin io.Reader, outputs, errorOutputs []io.Writer, env []string, args ...string,
) (string, string, int, error) {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := c.workspace.Command(ctx, append([]string{"--non-interactive"}, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Env = dir, stdin, append(append(cmd.Env, env...), "PULUMI_AUTOMATION_API=true")
	cmd.Stdout, cmd.Stderr = io.MultiWriter(append(outputs, &stdout)...), io.MultiWriter(append(errorOutputs, &stderr)...)
	err := cmd.Run()
	return stdout.String(), stderr.String(), cmd.ProcessState.ExitCode(), err
}
