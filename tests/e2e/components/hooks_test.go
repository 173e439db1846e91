package components

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// newHookedStack has a chart with the ConfigMap "own", and a Job for each event
// that bears its name, unless the value noHooks is set. The value edition edits the ConfigMap.
func newHookedStack(t *testing.T, env ...string) (*pulumicli.Stack, string, *journal) {
	t.Helper()
	stack, ns := newStack(t, env...)
	var hooks []object
	for event := range strings.FieldsSeq("pre-install post-install pre-upgrade post-upgrade pre-delete post-delete") {
		hooks = append(hooks, hook(event, event, tc.Label("random", "x{{ randAlphaNum 8 }}")))
	}
	writeChart(stack, documents(t, settings("", "own", "info", tc.Label("edition", "e{{ .Values.edition }}")))+
		"{{ if not .Values.noHooks }}\n"+documents(t, hooks...)+"{{ end }}")
	stack.Declare(chart(ns, nil))
	return stack, ns, newJournal(t, ns)
}

// happened checks the journal against words.
func happened(t *testing.T, j *journal, want string) {
	t.Helper()
	assert.Equal(t, want, strings.Join(j.next(), " "))
}

func TestHooksRunByPhase(t *testing.T) {
	stack, ns, journal := newHookedStack(t)
	assert.Contains(t, stack.Up(withPreview, "--diff", "--parallel=1").Succeeded().Output, "pre-install hook Job")
	happened(t, journal, "+pre-install +own +post-install")

	stack.Up("--refresh", "--expect-no-changes").Succeeded()
	happened(t, journal, "")

	stack.Declare(chart(ns, props{"unused": true}))
	stack.Up(withPreview).Succeeded()
	happened(t, journal, "+pre-upgrade +post-upgrade")

	stack.WriteFile("chart/README.md", "The chart has changed.")
	stack.Up().Succeeded()
	happened(t, journal, "-pre-upgrade +pre-upgrade -post-upgrade +post-upgrade")

	assert.Empty(t, stack.Destroy().Succeeded().Warnings())
	happened(t, journal, "+pre-delete -own +post-delete")
}

func TestHooksRunByWeightAndPolicy(t *testing.T) {
	stack, ns := newStack(t)
	own, api := ns+"-own", ns+".example.test"
	preInstall := tc.Annotate("helm.sh/hook", "pre-install")
	writeChart(stack, documents(t,
		tc.New("v1", "Namespace", "", own), tc.New("v1", "ServiceAccount", own, "app"),
		hook("last", "pre-install", weight(10)),
		hook("b", "pre-install", weight(2), deleted("hook-succeeded"), tc.NeedsSecret("password")),
		hook("a", "pre-install", weight(2), deleted("hook-failed")),
		settings("", "first", "{{ .Release.IsUpgrade }}", tc.Annotate("helm.sh/hook", "pre-install,pre-upgrade"), weight(-1), deleted("hook-failed")),
		tc.Secret("", "password", map[string]string{"password": sensitive}, preInstall),
		tc.New(api+"/v1", "Widget", own, "needs-both", preInstall),
		hook("never", "test,pre-rollback")))
	stack.WriteFile("chart/crds/all.yaml", documents(t, tc.CRD(api, "Widget", false)))
	journal := newJournal(t, ns)
	stack.Declare(chart(ns, nil))
	stack.Up().Succeeded()
	happened(t, journal, "+first +a +b +last -b")
	assert.NotContains(t, stack.Export(), sensitive)

	stack.Declare(chart(ns, props{"edition": 2}))
	stack.Up().Succeeded()
	happened(t, journal, "")
	assert.Equal(t, "true", field(t, settings(ns, "first", ""), "data", "level"))
}

func TestAFailedHookFailsTheUpdateAndRunsAgain(t *testing.T) {
	stack, ns := newStack(t)
	const beforeImage, afterImage, deleteImage = tc.ImageFailing + "-before", tc.ImageFailing + "-after", tc.ImageFailing + "-delete"
	writeChart(stack, documents(t, settings("", "own", "info"),
		hook("setup", "pre-install", weight(-1), deleted("hook-succeeded")),
		hook("before", "pre-install", deleted("hook-succeeded"), tc.InContainer("image", beforeImage)),
		hook("after", "post-install", deleted("hook-failed"), tc.InContainer("image", afterImage)),
		hook("upgraded", "post-upgrade"),
		tc.Pod("", "farewell", deleteImage, tc.Annotate("helm.sh/hook", "pre-delete"), tc.InPod("restartPolicy", "Never"))))
	journal := newJournal(t, ns)
	stack.Declare(chart(ns, nil))
	failure := stack.Up("--continue-on-error").Failed().Errors().String()
	assert.Contains(t, failure, `pre-install hook Job "`+ns+`/before" failed`)
	assert.Contains(t, failure, tc.CrashLog)
	happened(t, journal, "+setup +before -setup")

	cluster.Node().Treat(ns, beforeImage, tc.ImageFinished)
	stack.Up().Failed()
	happened(t, journal, "+setup -before +before -before -setup +own +after -after")

	cluster.Node().Treat(ns, afterImage, tc.ImageFinished)
	stack.Declare(chart(ns, props{"edition": 2}))
	stack.Up().Succeeded()
	happened(t, journal, "+after")

	assert.Contains(t, stack.Destroy().Failed().Errors().String(), "PULUMI_K8S_SKIP_CHART_HOOKS")
	happened(t, journal, "")
	cluster.Node().Treat(ns, deleteImage, tc.ImageFinished)
	stack.Destroy("--run-program").Succeeded()
	happened(t, journal, "-own")
	assert.Equal(t, "Succeeded", field(t, tc.Pod(ns, "farewell", ""), "status", "phase"))
}

func TestDeleteHooksRunOnlyOnUninstall(t *testing.T) {
	stack, ns, journal := newHookedStack(t)
	stack.Up().Succeeded()
	journal.next()
	state := stack.State()

	renamed := chart(ns, nil).Named("renamed").With("aliases", []string{string(state.Resource("shop").URN)})
	renamed.Properties["name"] = "shop"
	stack.Declare(renamed)
	stack.Up("--expect-no-changes").Succeeded()
	stack.Up("--replace", string(stack.State().Resource("renamed:hooks-before").URN)).Succeeded()
	happened(t, journal, "")

	// The old provider's process, which deletes the hook children, sees nothing else of this update.
	other := pulumicli.Provider("other", props{"kubeconfig": cluster.Kubeconfig()})
	renamed.Properties["values"] = props{"noHooks": true}
	stack.Declare(other, renamed.Using(other))
	assert.Contains(t, stack.Up().Succeeded().Warnings().String(), "pre-delete hooks are not run, because the Chart stays")
	happened(t, journal, "")
	assert.Len(t, childrenOf(stack.State(), "renamed"), 1)
}

func TestDeleteHooksSpareObjectsThatLiveOn(t *testing.T) {
	stack, ns, journal := newHookedStack(t)
	stack.Up().Succeeded()
	journal.next()
	own := stack.State().Resource("shop:" + ns + "/own").URN
	stack.Declare(pulumicli.Object(settings(ns, "own", "info")).With("aliases", []string{string(own)}))
	assert.Contains(t, stack.Up().Succeeded().Warnings().String(), "still declares")
	happened(t, journal, "")
}

func TestDestroyingOneObjectIsNoUninstall(t *testing.T) {
	stack, ns, journal := newHookedStack(t)
	stack.Up().Succeeded()
	journal.next()
	stack.Destroy("--target-dependents", "--target", string(stack.State().Resource("shop:"+ns+"/own").URN)).Succeeded()
	happened(t, journal, "-own")
}

func TestAChartWhoseObjectsHaveGoneIsInstalledAgain(t *testing.T) {
	stack, ns, journal := newHookedStack(t)
	stack.Up().Succeeded()
	require.NoError(t, cluster.For(settings(ns, "", "")).Delete(t.Context(), "own", metav1.DeleteOptions{}))
	journal.next()
	stack.Up("--refresh").Succeeded()
	happened(t, journal, "-pre-install +pre-install +own -post-install +post-install")
}

func TestATakeoverRunsUpgradeHooksOnlyIfObjectsChange(t *testing.T) {
	for want, values := range map[string]props{"": nil, "+pre-upgrade +post-upgrade": {"edition": 2}} {
		t.Run(want, func(t *testing.T) {
			stack, ns, journal := newHookedStack(t, "PULUMI_K8S_SKIP_CHART_HOOKS=true")
			stack.Up().Succeeded()
			happened(t, journal, "+own")

			stack.Env = append(stack.Env, "PULUMI_K8S_SKIP_CHART_HOOKS=false")
			stack.Declare(chart(ns, values))
			stack.Up().Succeeded()
			happened(t, journal, want)
		})
	}
}

func TestThePeerRemovesHookChildrenHarmlessly(t *testing.T) {
	for name, flags := range map[string][]string{"update": {withPreview}, "refresh": {"--refresh"}} {
		t.Run(name, func(t *testing.T) {
			upstream := peer(t)
			stack, _, journal := newHookedStack(t)
			for _, turn := range []struct {
				plugin   string
				children int
			}{{upstream, 1}, {"", 4}, {upstream, 1}} {
				stack.UsePlugin(turn.plugin, "")
				stack.Up(flags...).Succeeded()
				assert.Len(t, childrenOf(stack.State(), "shop"), turn.children)
			}
			happened(t, journal, "+own")
		})
	}
}
