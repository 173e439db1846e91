//go:build benchmark && linux

package bench

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func BenchmarkChart(b *testing.B)   { chartCycle(b, "Chart", "kubernetes:helm.sh/v4:Chart") }
func BenchmarkRelease(b *testing.B) { chartCycle(b, "Release", "kubernetes:helm.sh/v3:Release") }

func chartCycle(b *testing.B, name, token string) {
	inTurn(b, func(t trial) {
		s, namespace := t.stack(), cluster.Namespace(b)
		crds := writeChart(s, namespace+".example.test")
		declare := func(image string) {
			s.Declare(pulumicli.Resource{Name: "platform", Type: token, Properties: tc.Map{
				"chart": "./chart", "namespace": namespace, "values": tc.Map{"image": image},
			}})
		}
		s.measure(name+" of 90 objects: preview, up, no-op, upgrade, destroy", func() {
			declare(tc.ImageReady)
			s.preview()
			s.up()
			s.up()
			declare(tc.ImageReady + "-2")
			s.up()
			s.destroy()
		})
		for _, crd := range crds {
			_ = cluster.For(crd).Delete(b.Context(), crd.GetName(), metav1.DeleteOptions{}) // upstream's Chart has deleted it
			tc.Eventually(b, "the CRD goes", func() bool { return cluster.Get(b, crd) == nil })
		}
	})
}

// writeChart writes six large CRDs, and twelve parts of seven objects each.
func writeChart(s meteredStack, group string) (crds []*unstructured.Unstructured) {
	write := func(dir string, obj *unstructured.Unstructured) {
		text, err := yaml.Marshal(obj.Object)
		require.NoError(s.trial, err)
		s.WriteFile(path.Join("chart", dir, strings.ToLower(obj.GetKind())+"-"+obj.GetName()+".yaml"), string(text))
	}
	s.WriteFile("chart/Chart.yaml", "apiVersion: v2\nname: platform\nversion: 1.0.0\n")
	for i := range 6 {
		crds = append(crds, largeCRD(group, fmt.Sprintf("Kind%d", i)))
		write("crds", crds[i])
	}
	for i := range 12 {
		name, role := fmt.Sprintf("part-%d", i), "Role"
		if i == 0 {
			role = "ClusterRole" // the operator of the CRDs
		}
		const rbac = "rbac.authorization.k8s.io"
		for _, obj := range []*unstructured.Unstructured{
			tc.ConfigMap("", name, map[string]string{"release": "{{ .Release.Name }}"}),
			tc.Secret("", name, map[string]string{"token": "not-a-real-token"}),
			tc.New("v1", "ServiceAccount", "", name),
			tc.New(rbac+"/v1", role, "", name, tc.Set("rules", []tc.Map{{"apiGroups": []string{""}, "resources": []string{"pods"}, "verbs": []string{"get"}}})),
			tc.New(rbac+"/v1", role+"Binding", "", name, tc.Set("roleRef", tc.Map{"apiGroup": rbac, "kind": role, "name": name}),
				tc.Set("subjects", []tc.Map{{"kind": "ServiceAccount", "namespace": "{{ .Release.Namespace }}", "name": name}})),
			tc.Deployment("", name, "{{ .Values.image }}", 1, tc.InPod("serviceAccountName", name), tc.NeedsSecret(name)),
			tc.Service("", name),
		} {
			write("templates", obj)
		}
	}
	return crds
}

// largeCRD is about 300 kB.
func largeCRD(group, kind string) *unstructured.Unstructured {
	return tc.CRD(group, kind, false, tc.Set("spec.versions", []tc.Map{
		{"name": "v1", "served": true, "storage": true, "schema": tc.Map{"openAPIV3Schema": wideSchema(3)}},
	}))
}

func wideSchema(depth int) tc.Map {
	schema := tc.Map{"type": "string", "description": strings.Repeat("What this field means, at some length. ", 5)}
	if depth > 0 {
		fields := tc.Map{}
		for i := range 10 {
			fields[fmt.Sprintf("field%d", i)] = wideSchema(depth - 1)
		}
		schema["type"], schema["properties"] = "object", fields
	}
	return schema
}
