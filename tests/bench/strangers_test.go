//go:build benchmark && linux

package bench

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// BenchmarkAmongStrangers is in the last file, since its pods stay in the cluster.
func BenchmarkAmongStrangers(b *testing.B) {
	namespace, present := cluster.Namespace(b), 0
	var deployments []pulumicli.Resource
	for i := range 12 {
		deployments = append(deployments, pulumicli.Object(tc.Deployment(namespace, "app-"+strconv.Itoa(i), tc.ImageReady, 2)))
	}
	for _, strangers := range []int{500, 5000} {
		addStrangers(b, namespace, present, strangers)
		present = strangers
		inTurn(b, func(t trial) {
			s := t.stack()
			s.Declare(deployments...)
			s.measure("12 Deployments among "+strconv.Itoa(strangers)+" unrelated pods", s.up)
			s.destroy()
		})
	}
}

func addStrangers(b *testing.B, namespace string, from, to int) {
	each(b, to-from, func(i int) error {
		pod := tc.Pod(namespace, "stranger-"+strconv.Itoa(from+i), tc.ImageReady)
		_, err := cluster.For(pod).Create(b.Context(), pod, metav1.CreateOptions{})
		return err
	})
	tc.Eventually(b, "the strangers run", func() bool {
		pending, err := cluster.Client().CoreV1().Pods(namespace).List(b.Context(), metav1.ListOptions{FieldSelector: "status.phase=Pending", Limit: 1})
		require.NoError(b, err)
		return len(pending.Items) == 0
	})
}
