// Package takeover_test moves stacks between the official provider and ours, through the real CLI.
//
// Tests that run the official provider need its path in PEER. The others start
// from recorded stacks. To record one:
//
//	PEER=... go test ./tests/e2e/takeover -run TestRecord -record upstream
//	go test ./tests/e2e/takeover -run TestRecord -record readywatch-2
package takeover_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

var cluster *tc.Cluster

func TestMain(m *testing.M) { os.Exit(tc.Main(m, &cluster)) }

// ours selects our own provider where a path selects another.
const ours = ""

func peer(t *testing.T) string {
	t.Helper()
	path := os.Getenv("PEER")
	if path == "" {
		t.Skip("set PEER to the official provider's binary")
	}
	return path
}

// project is a stack of testdata/project. Its exported members fill the templates.
type project struct {
	// Name is that of its namespace, and part of every cluster-wide one.
	Name     string
	Revision int

	t     *testing.T
	stack *pulumicli.Stack
}

func newProject(t *testing.T, name, provider string) *project {
	t.Helper()
	return &project{Name: name, t: t, stack: pulumicli.New(t, pulumicli.Options{Kubeconfig: cluster.Kubeconfig(), Plugin: provider})}
}

const passingPrefix = "only-in-"

// Passing names fields that the next revision removes.
func (p *project) Passing() string { return fmt.Sprint(passingPrefix, p.Revision) }

// Labels are on every object. The next revision changes one, and removes the other.
func (p *project) Labels() string {
	return fmt.Sprintf(`{revision: "%d", %s: "yes"}`, p.Revision, p.Passing())
}

func (p *project) write(revision int) {
	p.t.Helper()
	p.Revision = revision
	files := os.DirFS("testdata/project")
	require.NoError(p.t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var text strings.Builder
		parsed, err := template.New(entry.Name()).Delims("[[", "]]").ParseFS(files, path)
		if err == nil {
			err = parsed.Execute(&text, p)
		}
		p.stack.WriteFile(path, text.String())
		return err
	}))
}

// create writes revision 1 of the stack for the first time.
func (p *project) create() {
	p.t.Helper()
	p.write(1)
	p.stack.Up().Succeeded()
}

// isHookChild tells the resources that only our provider gives a chart.
func isHookChild(name string) bool { return strings.HasPrefix(name, "chart:hooks-") }

// changes lists what a command did or planned, apart from reading and the chart's hook children.
func changes(result pulumicli.Result) map[string][]apitype.OpType {
	steps := result.Succeeded().Steps()
	for name, ops := range steps {
		steps[name] = slices.DeleteFunc(ops, func(op apitype.OpType) bool { return op == apitype.OpRefresh || op == apitype.OpRead })
	}
	maps.DeleteFunc(steps, func(name string, ops []apitype.OpType) bool { return len(ops) == 0 || isHookChild(name) })
	return steps
}

// assertUnchanged previews the stack as stored, and as refreshed.
func (p *project) assertUnchanged(when string) {
	p.t.Helper()
	assert.Empty(p.t, changes(p.stack.Preview("--diff")), "%s", when)
	assert.Empty(p.t, changes(p.stack.Preview("--diff", "--refresh")), "%s, with a refresh", when)
}

// advance updates every object to the next revision, in place and with nothing left of the last.
func (p *project) advance() pulumicli.Result {
	p.t.Helper()
	before := p.objects()
	p.write(p.Revision + 1)
	result := p.stack.Up("--skip-preview=false").Succeeded()
	for _, old := range before {
		if old.GetLabels()["revision"] == "" {
			continue
		}
		name, live := old.GetKind()+" "+old.GetName(), cluster.Get(p.t, old)
		require.NotNil(p.t, live, name)
		assert.Equal(p.t, old.GetUID(), live.GetUID(), "%s was replaced", name)
		assert.Equal(p.t, fmt.Sprint(p.Revision), live.GetLabels()["revision"], name)
		text, err := live.MarshalJSON()
		require.NoError(p.t, err)
		assert.NotContains(p.t, strings.ReplaceAll(string(text), p.Passing(), ""), passingPrefix, "%s has a leftover field", name)
	}
	return result
}

// hooksRun gives, by event, the object that the chart's hook made when it last ran.
func (p *project) hooksRun() map[string]types.UID {
	p.t.Helper()
	made := map[string]types.UID{}
	for _, object := range p.list("v1", "ConfigMap") {
		if event := object.GetLabels()["hook"]; event != "" {
			made[event] = object.GetUID()
		}
	}
	return made
}
