package testcluster_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// BenchmarkFiveThousandPods shows how long the cluster itself needs, which is the floor of a large rollout.
func BenchmarkFiveThousandPods(b *testing.B) {
	const deployments, replicas = 50, 100
	for b.Loop() {
		ns := cluster.Namespace(b)
		for i := range deployments {
			cluster.Apply(b, tc.Deployment(ns, fmt.Sprint("app", i), tc.ImageReady, replicas))
		}
		tc.Eventually(b, "every pod is available", func() bool {
			list, err := cluster.Client().AppsV1().Deployments(ns).List(b.Context(), metav1.ListOptions{})
			require.NoError(b, err)
			return !slices.ContainsFunc(list.Items, func(d appsv1.Deployment) bool { return d.Status.AvailableReplicas < replicas })
		})
	}
}
