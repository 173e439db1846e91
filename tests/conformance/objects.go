package conformance

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

type (
	object = *unstructured.Unstructured
	fields = tc.Map
)

const (
	// app names a scenario's main object, and labels its pods.
	app          = "web"
	finalizer    = "example.test/pinned"
	customGroup  = "example.test"
	gatewayGroup = "gateway.networking.k8s.io"

	established = `"status":"True","type":"Established"`
)

var (
	skipAwait    = tc.Annotate("pulumi.com/skipAwait", "true")
	loadBalancer = tc.Set("spec.type", "LoadBalancer")
	pinned       = tc.Set("metadata.finalizers", []string{finalizer})
	// gated pods start only while [trial.gate] exists, and keep running once they have.
	gated = tc.NeedsSecret("gate")
	// addressed is the status of a Service or Ingress that has its load balancer.
	addressed = fields{"loadBalancer": fields{"ingress": []fields{{"hostname": "lb.example.test"}}}}
)

func waitFor(expression string) tc.Edit { return tc.Annotate("pulumi.com/waitFor", expression) }

// count is the fragment of a status that holds a counter.
func count(field string, n int) string { return fmt.Sprintf("%q:%d", field, n) }

// rolledOut is the status of a Deployment or StatefulSet whose n pods are all current and available.
func rolledOut(generation, n int) []string {
	return []string{
		count("observedGeneration", generation), count("replicas", n), count("updatedReplicas", n), count("availableReplicas", n),
	}
}

func (t *trial) deployment(image string, edits ...tc.Edit) object {
	return tc.Deployment(t.ns, app, image, 1, edits...)
}

func replicationController(namespace, name, image string, replicas int, edits ...tc.Edit) object {
	o := tc.ReplicaSet(namespace, name, image, replicas, tc.Set("apiVersion", "v1"),
		tc.Set("kind", "ReplicationController"), tc.Set("spec.selector", fields{"app": name}))
	return tc.With(o, edits...)
}

func (t *trial) gate() object { return tc.Secret(t.ns, "gate", map[string]string{"OPEN": "yes"}) }

func (t *trial) openGate() { t.given(t.gate()) }

func (t *trial) configMap(name string, edits ...tc.Edit) object {
	return tc.ConfigMap(t.ns, name, map[string]string{"key": "value"}, edits...)
}

func (t *trial) ingress() object {
	backend := fields{"service": fields{"name": "backend", "port": fields{"number": 80}}}
	rules := []fields{{"http": fields{"paths": []fields{{"path": "/", "pathType": "Prefix", "backend": backend}}}}}
	return tc.New("networking.k8s.io/v1", "Ingress", t.ns, app, tc.Set("spec.rules", rules))
}

// claim has a storage class of its own, so that it binds to no other scenario's volume.
func (t *trial) claim(edits ...tc.Edit) object {
	return tc.With(tc.Claim(t.ns, "data", tc.Set("spec.storageClassName", t.ns)), edits...)
}

// widget is of a kind that declares status.conditions, and gadget of one that does not.
func (t *trial) widget(edits ...tc.Edit) object {
	return tc.With(tc.New(customGroup+"/v1", "Widget", t.ns, app, tc.Set("spec.size", 1)), edits...)
}

func (t *trial) gadget(edits ...tc.Edit) object {
	return tc.With(t.widget(edits...), tc.Set("kind", "Gadget"))
}

// conditions makes a status from conditions written as "Type=Status". Generation 0 is left out.
func conditions(generation int, written ...string) fields {
	var list []fields
	for _, text := range written {
		kind, status, _ := strings.Cut(text, "=")
		condition := fields{
			"type": kind, "status": status, "reason": "Testing", "message": "as the controller says",
			"lastTransitionTime": "2020-01-01T00:00:00Z",
		}
		if generation > 0 {
			condition["observedGeneration"] = generation
		}
		list = append(list, condition)
	}
	return fields{"conditions": list}
}

func installKinds(t *trial) {
	unapproved := tc.Annotate("api-approved.kubernetes.io", "unapproved, a stand-in for tests")
	definitions := []object{
		tc.CRD(customGroup, "Widget", true),
		tc.CRD(customGroup, "Gadget", false),
		tc.CRD(gatewayGroup, "Gateway", true, unapproved),
		tc.CRD(gatewayGroup, "HTTPRoute", false, unapproved), // a route's conditions are under status.parents
		tc.CRD(gatewayGroup, "GatewayClass", true, unapproved, tc.Set("spec.scope", "Cluster"),
			tc.Set("spec.names.plural", "gatewayclasses"), tc.Set("metadata.name", "gatewayclasses."+gatewayGroup)),
	}
	t.given(definitions...)
	for _, definition := range definitions {
		t.reaches(definition, established)
	}
}
