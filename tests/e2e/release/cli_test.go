package release

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// program is a stack whose one resource is the release of a rig, which has no provider of its own.
type program struct {
	*pulumicli.Stack
	*rig
}

func newProgram(t *testing.T) program {
	t.Helper()
	p := program{pulumicli.New(t, pulumicli.Options{Kubeconfig: cluster.Kubeconfig()}), &rig{t: t, ns: cluster.Namespace(t), dir: shop().Dir(t)}}
	p.base = props{"name": "shop", "namespace": p.ns, "chart": p.dir}
	return p
}

func (p program) declare(inputs props) {
	p.Declare(pulumicli.Resource{Name: "shop", Type: releaseType, Properties: over(p.base, inputs)})
}

func TestCLIShowsEditsAndDrift(t *testing.T) {
	t.Parallel()
	p := newProgram(t)
	stack := p.Stack
	p.declare(values(props{"token": pulumicli.Secret("swordfish")}))
	stack.Up("--parallel", "1").Succeeded()

	p.edit(shop().With("templates/broken.yaml", "{{ .Values.missing.key }}"))
	assert.Contains(t, stack.Preview().Failed().Errors().String(), "templates/broken.yaml")

	p.edit(withSettings(shop(), map[string]string{"colour": "{{ .Values.token }}", "random": "{{ uuidv4 }}"}))
	preview := stack.Preview("--diff").Succeeded()
	assert.Equal(t, []apitype.OpType{apitype.OpUpdate}, preview.Steps()["shop"])
	assert.Contains(t, preview.Output, "~ ConfigMap settings (data.colour, data.random)")
	stack.Up().Succeeded()
	stack.Preview("--expect-no-changes").Succeeded()

	require.NoError(t, cluster.Client().AppsV1().Deployments(p.ns).Delete(t.Context(), "web", metav1.DeleteOptions{}))
	refresh := stack.Refresh("--diff", "--expect-no-changes").Failed()
	assert.Regexp(t, `Deployment `+p.ns+`/web.*deleted`, refresh.Output)
	repair := stack.Up("--diff").Succeeded()
	assert.EqualValues(t, 1, field(p.web(), "status", "availableReplicas"))
	stack.Up("--refresh", "--expect-no-changes").Succeeded()
	p.revisions("superseded", "superseded", "deployed")
	assert.NotContains(t, preview.Output+refresh.Output+repair.Output+stack.Export(), "swordfish")
}

func TestCLIRecoversFromAKill(t *testing.T) {
	t.Parallel()
	p := newProgram(t)
	p.declare(image(tc.ImageUnready))
	run := p.StartUp()
	run.UntilSaid("pods available")
	run.Kill()
	run.Wait()
	tc.Eventually(t, "the provider notices", func() bool { return history(t, p.ns)["shop.v1"] == "failed" })

	p.declare(nil)
	p.Run("cancel", "--yes").Succeeded() // releases the stack's lock
	p.Stack.Up().Succeeded()
	p.revisions("superseded", "deployed")
}

func TestCLIExplainsAFailure(t *testing.T) {
	t.Parallel()
	p := newProgram(t)
	p.declare(image(tc.ImageCrashing))
	run := p.StartUp()
	run.UntilSaid(tc.CrashLog)
	run.Interrupt()
	result := run.Wait().Failed()
	assert.Regexp(t, `0/2 objects ready; Deployment "`+p.ns+`/web": 0/1 `, result.Statuses().String())
	assert.Contains(t, result.Errors().String(), tc.CrashLog)
	assert.NotContains(t, result.Output, "context ")
	assert.NotEmpty(t, p.Stack.State().Resource("shop").InitErrors)
}

func TestExample(t *testing.T) {
	t.Parallel()
	p := newProgram(t)
	p.ns += "-own"
	require.NoError(t, os.Remove(filepath.Join(p.Dir, "Pulumi.yaml")))
	require.NoError(t, os.CopyFS(p.Dir, os.DirFS("../../../examples/release")))
	p.Run("stack", "init", "example").Succeeded()
	p.Stack.Up("--skip-preview=false", "--config", "namespace="+p.ns).Succeeded()
	assert.EqualValues(t, 2, field(p.live("apps/v1", "Deployment", "guestbook"), "status", "availableReplicas"))
	p.Stack.Preview("--expect-no-changes").Succeeded()
	p.Destroy().Succeeded()
	p.revisions()
}
