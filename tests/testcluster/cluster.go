// Package testcluster runs a throwaway Kubernetes cluster on loopback: a real
// etcd, API server and controller manager, and one simulated [Node].
//
// A package shares one cluster, started by [Main]. Each test takes a fresh
// [Cluster.Namespace] and picks its pods' fate by their image, such as [ImageCrashing].
package testcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const (
	// Patience bounds a wait for something that is sure to happen, even on a loaded machine.
	Patience = 3 * time.Minute

	pollInterval = 50 * time.Millisecond
	unlimitedQPS = -1
)

// Options adjusts a cluster. The zero value suits most tests.
type Options struct {
	// APIServerFlags adds to or replaces the API server's flags, named without dashes in front.
	APIServerFlags map[string]string
}

// Cluster is a running cluster. Its methods may be called concurrently.
type Cluster struct {
	processes *processes
	config    *rest.Config
	client    kubernetes.Interface
	dynamic   dynamic.Interface
	node      *Node

	planeMu sync.Mutex
	plane   *envtest.ControlPlane
}

// Start returns once the controllers are at work and the node is registered.
// The context bounds only the start. If this process dies, the cluster goes with it.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	processes, err := newProcesses(ctx)
	if err != nil {
		return nil, err
	}
	c := &Cluster{processes: processes}
	if err := c.start(ctx, options); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the test cluster: %w%s", err, processes.lastLogLines()), c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, options Options) (err error) {
	if c.plane, err = startControlPlane(c.processes, options); err != nil {
		return err
	}
	if err := c.connect(); err != nil {
		return err
	}
	if err := startControllers(c.processes, c.plane, c.Kubeconfig()); err != nil {
		return err
	}
	if c.node, err = startNode(ctx, c.client); err != nil {
		return err
	}
	return c.awaitServiceAccount(ctx, metav1.NamespaceDefault)
}

func (c *Cluster) connect() (err error) {
	if c.config, err = c.User("admin", "system:masters"); err != nil {
		return err
	}
	if c.client, err = kubernetes.NewForConfig(c.config); err != nil {
		return err
	}
	c.dynamic, err = dynamic.NewForConfig(c.config)
	return err
}

// Stop ends every process of the cluster and removes its files.
func (c *Cluster) Stop() error {
	if c.node != nil {
		c.node.stop()
	}
	err := c.processes.kill()
	c.planeMu.Lock()
	defer c.planeMu.Unlock()
	if c.plane != nil {
		_ = c.plane.Stop() // waits until they are reaped, and fails to signal those that already are
	}
	return err
}

// Main is the body of a TestMain. It starts a cluster, stores it in shared, runs
// the tests, stops the cluster and returns the exit code:
//
//	func TestMain(m *testing.M) { os.Exit(testcluster.Main(m, &cluster)) }
func Main(m *testing.M, shared **Cluster) int {
	c, err := Start(context.Background(), Options{})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	*shared = c
	code := m.Run()
	if err := c.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return code
}

// Config returns a copy of the administrator's connection, which has no rate limit.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.config) }

// Client returns the administrator's typed client.
func (c *Cluster) Client() kubernetes.Interface { return c.client }

// Dynamic returns the administrator's dynamic client.
func (c *Cluster) Dynamic() dynamic.Interface { return c.dynamic }

// Kubeconfig returns the contents of the administrator's kubeconfig.
func (c *Cluster) Kubeconfig() string { return KubeconfigFor(c.config) }

// Node returns the node that runs every pod.
func (c *Cluster) Node() *Node { return c.node }

// User returns a connection for a user, who may do only what RBAC grants them.
func (c *Cluster) User(name string, groups ...string) (*rest.Config, error) {
	c.planeMu.Lock()
	defer c.planeMu.Unlock()
	user, err := c.plane.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{QPS: unlimitedQPS})
	if err != nil {
		return nil, err
	}
	return user.Config(), nil
}

// RestartAPIServer stops the API server and returns once it is healthy again,
// with the same address, certificates and data. The controllers reconnect in their own time.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.planeMu.Lock()
	defer c.planeMu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := c.plane.APIServer.Stop(); err != nil {
		return err
	}
	return c.plane.APIServer.Start()
}

// Namespace returns a fresh namespace that can take pods. It is left to go with
// the cluster, since deleting one costs a request for every kind.
func (c *Cluster) Namespace(t testing.TB) string {
	t.Helper()
	name, err := c.NewNamespace(t.Context())
	if err != nil {
		t.Fatalf("creating a namespace: %v", err)
	}
	return name
}

// NewNamespace is [Cluster.Namespace] for code that is not a test.
func (c *Cluster) NewNamespace(ctx context.Context) (string, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	namespace, err := c.client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return namespace.Name, c.awaitServiceAccount(ctx, namespace.Name)
}

func (c *Cluster) awaitServiceAccount(ctx context.Context, namespace string) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, Patience, true, func(ctx context.Context) (bool, error) {
		_, last = c.client.CoreV1().ServiceAccounts(namespace).Get(ctx, "default", metav1.GetOptions{})
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the controller manager to set up namespace %s: %w", namespace, errors.Join(err, last))
	}
	return nil
}
