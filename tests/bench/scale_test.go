//go:build benchmark && linux

package bench

import (
	"context"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"

	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// sizes are a stack and ten times that. Both are several times the calls that run at once.
var sizes = []int{100, 1000}

func BenchmarkScale(b *testing.B) {
	for _, size := range sizes {
		inTurn(b, func(t trial) {
			p, namespace := t.start(), cluster.Namespace(b)
			all := make([]*plugin.Resource, size)
			t.measureCalls(fmt.Sprintf("gRPC: create and await %d Deployments", size), p, func() {
				each(b, size, func(i int) error {
					all[i] = p.Resource("app-" + strconv.Itoa(i))
					_, err := all[i].Up(tc.Deployment(namespace, all[i].Name, tc.ImageReady, 1).Object)
					return err
				})
			})
			each(b, size, func(i int) error { return all[i].Delete() })
			require.NoError(b, p.Close())
		})
	}
}

// BenchmarkScaleFloor is the cluster's own share of that: a bare client, with no plugin and no latency.
func BenchmarkScaleFloor(b *testing.B) {
	for _, size := range sizes {
		for range *runs {
			namespace := cluster.Namespace(b)
			results.add(fmt.Sprintf("No plugin: create and watch %d Deployments", size), false, sample{rollOut(b, namespace, size).Seconds()})
			require.NoError(b, cluster.Client().AppsV1().Deployments(namespace).DeleteCollection(b.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
			settled(b, namespace, 0)
			tc.Eventually(b, "the pods go", func() bool {
				pods, err := cluster.Client().CoreV1().Pods(namespace).List(b.Context(), metav1.ListOptions{Limit: 1})
				return err == nil && len(pods.Items) == 0
			})
		}
	}
}

func rollOut(b *testing.B, namespace string, size int) time.Duration {
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	factory := informers.NewSharedInformerFactoryWithOptions(cluster.Client(), 0, informers.WithNamespace(namespace))
	seen := factory.Apps().V1().Deployments().Lister().Deployments(namespace)
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	start := time.Now()
	each(b, size, func(i int) error {
		app := tc.Deployment(namespace, "app-"+strconv.Itoa(i), tc.ImageReady, 1)
		if _, err := cluster.For(app).Create(ctx, app, metav1.CreateOptions{}); err != nil {
			return err
		}
		return wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, tc.Patience, false, func(context.Context) (bool, error) {
			live, err := seen.Get(app.GetName())
			return err == nil && live.Status.AvailableReplicas == 1, nil
		})
	})
	return time.Since(start)
}
