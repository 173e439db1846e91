package testcluster_test

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const abandonVariable = "TESTCLUSTER_ABANDON"

// startAndAbandon starts a cluster, prints its address and dies without a chance to clean up.
func startAndAbandon() {
	c, err := tc.Start(context.Background(), tc.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Print(c.Config().Host)
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	select {}
}

func TestNothingOutlivesAKilledTest(t *testing.T) {
	t.Parallel()
	scratch := t.TempDir()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), abandonVariable+"=1", "TMPDIR="+scratch)
	cmd.Stderr = os.Stderr
	host, err := cmd.Output()
	require.EqualError(t, err, "signal: killed")
	server, err := url.Parse(string(host))
	require.NoError(t, err)
	assert.True(t, net.ParseIP(server.Hostname()).IsLoopback())

	tc.Eventually(t, "its files and processes are gone", func() bool {
		files, err := os.ReadDir(scratch)
		require.NoError(t, err)
		commands, err := exec.CommandContext(t.Context(), "ps", "-A", "-ww", "-o", "args").Output()
		require.NoError(t, err)
		return len(files) == 0 && !strings.Contains(string(commands), scratch)
	})
}

func TestUserHasNoRights(t *testing.T) {
	t.Parallel()
	config, err := cluster.User("visitor", "guests")
	require.NoError(t, err)
	_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{})
	assert.True(t, apierrors.IsForbidden(err), "got %v", err)
	assert.ErrorContains(t, err, `User "visitor"`)
}

// This one is not parallel, so it has the cluster to itself.
func TestRestartKeepsDataAndNode(t *testing.T) {
	pod := cluster.Apply(t, tc.Pod(cluster.Namespace(t), "p", tc.ImageHeld))
	require.NoError(t, cluster.RestartAPIServer(t.Context()))
	cluster.Node().Release(pod.GetNamespace())
	awaitPod(t, pod, "Running ready")
}
