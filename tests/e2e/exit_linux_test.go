package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// These tests are not parallel: each accounts for every child of this process.

const (
	cyclesVariable = "READYWATCH_CYCLES"
	// The kernel keeps fifteen characters of a program's name.
	pluginProcess, languageProcess = "pulumi-resource", "pulumi-language"
)

// neverReap makes this process inherit its descendants' orphans and ignore them,
// as the first process of an operator's container does. It returns a way to list them.
func neverReap(t *testing.T) (orphans func() []procfs.ProcStat) {
	t.Helper()
	before := childrenOf(t, os.Getpid())
	orphans = func() []procfs.ProcStat {
		return slices.DeleteFunc(childrenOf(t, os.Getpid()), func(child procfs.ProcStat) bool {
			return slices.ContainsFunc(before, func(old procfs.ProcStat) bool { return old.PID == child.PID })
		})
	}
	require.NoError(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	t.Cleanup(func() {
		for left := orphans(); len(left) > 0; left = orphans() { // ending one may hand us its children
			assert.NoError(t, syscall.Kill(left[0].PID, syscall.SIGKILL))
			_, err := syscall.Wait4(left[0].PID, nil, 0, nil)
			require.NoError(t, err)
		}
		assert.NoError(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0))
	})
	return orphans
}

func childrenOf(t *testing.T, parent int) (children []procfs.ProcStat) {
	t.Helper()
	all, err := procfs.AllProcs()
	require.NoError(t, err)
	for _, process := range all {
		if stat, err := process.Stat(); err == nil && stat.PPID == parent {
			children = append(children, stat)
		}
	}
	return children
}

func namesOf(processes []procfs.ProcStat) (names []string) {
	for _, process := range processes {
		names = append(names, process.Comm)
	}
	return names
}

// stackWithLogin returns a stack whose credentials come from a shell script, run in the project.
func stackWithLogin(t *testing.T, proxy *faultproxy.Proxy, script string) *pulumicli.Stack {
	t.Helper()
	config := proxy.Config()
	config.BearerToken = ""
	config.ExecProvider = &api.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: api.NeverExecInteractiveMode,
		Command: "sh", Args: []string{"-c", script},
	}
	return pulumicli.New(t, pulumicli.Options{Kubeconfig: tc.KubeconfigFor(config)})
}

// killEngine checks that the plugin exits, and leaves its adoptive parent nothing but itself.
func killEngine(t *testing.T, run *pulumicli.Run, orphans func() []procfs.ProcStat) {
	t.Helper()
	killed := time.Now()
	run.Kill()
	run.Wait()
	tc.Eventually(t, "the plugin has exited", func() bool {
		return slices.ContainsFunc(orphans(), func(p procfs.ProcStat) bool { return p.Comm == pluginProcess && p.State == "Z" })
	})
	took := time.Since(killed)
	t.Logf("the plugin had exited %s after the engine was killed", took)
	assert.Less(t, took, promptly)
	assert.Subset(t, []string{pluginProcess, languageProcess}, namesOf(orphans()))
}

func TestEngineKilledDuringAWait(t *testing.T) {
	orphans := neverReap(t)
	stack, ns, proxy := newProxiedStack(t)
	stack.Declare(pulumicli.Object(tc.Deployment(ns, "web", tc.ImageHeld, 1)))
	run := stack.StartUp()
	run.Until("a watch was open", func() bool { return proxy.OpenWatches() > 0 })
	killEngine(t, run, orphans)
	tc.Eventually(t, "its connections are closed", func() bool { return proxy.Connections() == 0 })
}

func TestEngineKilledDuringALogin(t *testing.T) {
	orphans := neverReap(t)
	stack := stackWithLogin(t, newProxy(t), `sleep 600 & touch logging-in; wait`)
	stack.Declare(pulumicli.Object(tc.Service(cluster.Namespace(t), "web")))
	run := stack.StartUp()
	run.Until("the login had begun", func() bool {
		_, err := os.Stat(filepath.Join(stack.Dir, "logging-in"))
		return err == nil
	})
	killEngine(t, run, orphans)
}

func TestAutomationCyclesLeaveNothingBehind(t *testing.T) {
	cycles, err := strconv.Atoi(cmp.Or(os.Getenv(cyclesVariable), "4"))
	require.NoError(t, err, cyclesVariable)
	orphans, proxy, ns := neverReap(t), newProxy(t), cluster.Namespace(t)
	stack := stackWithLogin(t, proxy,
		`echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "t"}}'`)

	for cycle := range cycles {
		// Each cycle refreshes, replaces a ConfigMap and rolls a Deployment out.
		program := func(ctx *pulumi.Context) error {
			if _, err := pulumicli.Register(ctx, tc.ConfigMap(ns, "", map[string]string{"cycle": fmt.Sprint(cycle)})); err != nil {
				return err
			}
			_, err := pulumicli.Register(ctx, tc.Deployment(ns, "web", fmt.Sprint(tc.ImageReady, "-", cycle), 1))
			return err
		}
		_, err := stack.Automation(program).Up(t.Context(), optup.Refresh())
		require.NoError(t, err, "cycle %d", cycle)
		require.Empty(t, namesOf(orphans()), "cycle %d", cycle)
	}

	tc.Eventually(t, "no watch or connection is open", func() bool { return proxy.OpenWatches()+proxy.Connections() == 0 })
	assert.Len(t, proxy.Requests(faultproxy.Verb("delete")), cycles-1)
	configMaps, err := cluster.Client().CoreV1().ConfigMaps(ns).List(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name!=kube-root-ca.crt"})
	require.NoError(t, err)
	assert.Len(t, configMaps.Items, 1)
	for _, write := range proxy.Requests(faultproxy.Writes) {
		assert.Contains(t, []string{"configmaps", "deployments"}, write.Resource, "it wrote an object of its own")
	}

	temporary, err := os.ReadDir(stack.TempDir)
	require.NoError(t, err)
	assert.Empty(t, temporary)
	assert.Empty(t, slices.DeleteFunc(filesUnder(t, stack.Home), func(path string) bool { return strings.HasPrefix(path, stack.PulumiHome()) }))
}
