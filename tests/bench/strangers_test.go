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
		pod := tc.Pod(namespace, "stranger-"+strconv.Itoa(from+i), tc.ImageReady, likeAnApplication...)
		_, err := cluster.For(pod).Create(b.Context(), pod, metav1.CreateOptions{})
		return err
	})
	tc.Eventually(b, "the strangers run", func() bool {
		pending, err := cluster.Client().CoreV1().Pods(namespace).List(b.Context(), metav1.ListOptions{FieldSelector: "status.phase=Pending", Limit: 1})
		require.NoError(b, err)
		return len(pending.Items) == 0
	})
}

// likeAnApplication gives a pod the labels, settings and probes that most have.
var likeAnApplication = []tc.Edit{
	tc.Label("app.kubernetes.io/name", "stranger"), tc.Label("app.kubernetes.io/instance", "stranger"),
	tc.Label("app.kubernetes.io/version", "1.0.0"), tc.Annotate("prometheus.io/scrape", "true"),
	tc.InPod("containers", []tc.Map{{
		"name": "app", "image": tc.ImageReady,
		"ports": []tc.Map{{"name": "http", "containerPort": 8080}},
		"env": []tc.Map{
			{"name": "LOG_LEVEL", "value": "info"},
			{"name": "POD_NAME", "valueFrom": tc.Map{"fieldRef": tc.Map{"fieldPath": "metadata.name"}}},
		},
		"resources":       tc.Map{"requests": tc.Map{"cpu": "1m", "memory": "1Mi"}, "limits": tc.Map{"memory": "64Mi"}},
		"readinessProbe":  tc.Map{"httpGet": tc.Map{"path": "/ready", "port": "http"}},
		"livenessProbe":   tc.Map{"httpGet": tc.Map{"path": "/healthy", "port": "http"}},
		"securityContext": tc.Map{"runAsNonRoot": true, "allowPrivilegeEscalation": false},
	}}),
}
