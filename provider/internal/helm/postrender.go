package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"

	"helm.sh/helm/v4/pkg/postrenderer"

	"github.com/readywatch/pulumi-kubernetes/internal/child"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest/document"
)

// maxComplaint is how much of the end of a program's standard error is shown.
const maxComplaint = 4 << 10

// PostRenderer returns a post-renderer that pipes manifests through a program,
// with no shell. The program, and all that it starts, ends with ctx.
func PostRenderer(ctx context.Context, command string, args []string) postrenderer.PostRenderer {
	return filter(func(manifests *bytes.Buffer) (*bytes.Buffer, error) {
		given := len(bytes.TrimSpace(manifests.Bytes())) > 0
		cmd := exec.CommandContext(ctx, command, args...)
		cmd.Stdin = manifests
		var output bytes.Buffer
		err := runProgram(ctx, cmd, &bounded{to: &output, limit: document.MaxFileSize})
		if err == nil && given && len(bytes.TrimSpace(output.Bytes())) == 0 {
			err = errors.New("it printed nothing, which would delete every object; it must print the manifests on standard output")
		}
		if err != nil {
			return nil, fmt.Errorf("post-renderer %q: %w", command, err)
		}
		return &output, nil
	})
}

type filter func(*bytes.Buffer) (*bytes.Buffer, error)

// Run implements [postrenderer.PostRenderer].
func (f filter) Run(manifests *bytes.Buffer) (*bytes.Buffer, error) { return f(manifests) }

func runProgram(ctx context.Context, cmd *exec.Cmd, output *bounded) error {
	var complaint tail
	cmd.Stdout, cmd.Stderr = output, &complaint
	err := child.Run(ctx, cmd)
	if err = cmp.Or(ctx.Err(), output.err, err); err != nil && len(bytes.TrimSpace(complaint)) > 0 {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(complaint))
	}
	return err
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-maxComplaint):]
	return len(p), nil
}
