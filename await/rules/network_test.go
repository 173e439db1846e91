package rules_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
)

const addressed = "loadBalancer: {ingress: [{hostname: lb.example.test}]}"

func TestService(t *testing.T) {
	const selector, balancer = "selector: {app: x}, ", "type: LoadBalancer, "
	check(t, "v1", "Service", []example{
		{name: "selects pods", spec: selector, needs: rules.Endpoint},
		{name: "headless", spec: selector + "clusterIP: None", want: rules.Ready},
		{name: "ExternalName", spec: selector + "type: ExternalName", want: rules.Ready},
		{name: "no selector", want: rules.Ready},
		{name: "no address", spec: balancer + selector, says: "address"},
		{name: "no address, no selector", spec: balancer, says: "address"},
		{name: "address", spec: balancer + selector, status: addressed, needs: rules.Endpoint},
		{name: "address, no selector", spec: balancer, status: addressed, want: rules.Ready},
	})
}

func TestReadyEndpoints(t *testing.T) {
	slices := parse[[]*discoveryv1.EndpointSlice](t, `
- metadata: {ownerReferences: [{kind: Service, uid: ours, controller: true}]}
  endpoints:
  - {targetRef: {kind: Pod, name: ready}, conditions: {ready: true}}
  - {targetRef: {kind: Pod, name: starting}, conditions: {ready: false}}
  - {targetRef: {kind: Pod, name: stopping}, conditions: {ready: true, terminating: true}}
- metadata: {ownerReferences: [{kind: Service, uid: predecessor, controller: true}]}
  endpoints: [{targetRef: {kind: Pod, name: left-behind}}]
- endpoints: [{addresses: [127.0.0.2]}]
`)
	assert.Equal(t, []string{"ready", ""}, rules.ReadyEndpoints("ours", slices))
}

func TestIngress(t *testing.T) {
	check(t, "networking.k8s.io/v1", "Ingress", []example{
		{name: "no address", says: "no address"},
		{name: "address", status: addressed, want: rules.Ready},
	})
}

func TestAPIService(t *testing.T) {
	const remote = "service: {namespace: ns, name: api}"
	check(t, "apiregistration.k8s.io/v1", "APIService", []example{
		{name: "local"},
		{name: "unavailable", spec: remote, status: `conditions: [{type: Available, status: "False", reason: MissingEndpoints}]`, needs: rules.Backend, says: "MissingEndpoints"},
		{name: "available", spec: remote, status: `conditions: [{type: Available, status: "True"}]`, want: rules.Ready},
	})
}

// condition writes one in YAML; generation 0 leaves that out.
func condition(kind, status string, generation int) string {
	text := fmt.Sprintf("{type: %s, status: %q, reason: Because", kind, status)
	if generation > 0 {
		text += fmt.Sprintf(", observedGeneration: %d", generation)
	}
	return text + "}, "
}

func conditions(list string) string { return "conditions: [" + list + "]" }

const gatewayAPI = "gateway.networking.k8s.io/v1"

func TestGateway(t *testing.T) {
	accepted := condition("Accepted", "True", 2)
	check(t, gatewayAPI, "GatewayClass", []example{{name: "class", status: conditions(accepted), want: rules.Ready}})
	check(t, gatewayAPI, "Gateway", []example{
		{name: "schema defaults", status: conditions(condition("Accepted", "Unknown", 0)), needs: rules.Controller},
		{name: "stale", status: conditions(condition("Accepted", "True", 1) + condition("Programmed", "True", 1)), needs: rules.Controller},
		{name: "refused", status: conditions(condition("Accepted", "False", 2)), says: "Accepted=False: Because"},
		{name: "programmed earlier", status: conditions(accepted + condition("Programmed", "True", 1)), says: "not Programmed"},
		{name: "programmed", status: conditions(accepted + condition("Programmed", "True", 2)), want: rules.Ready},
	})
}

func TestRoute(t *testing.T) {
	const two = "parentRefs: [{name: a}, {name: b, sectionName: web}]"
	answer := func(ref, resolved string, generation int) string {
		return "{parentRef: {" + ref + "}, " + conditions(condition("Accepted", "True", generation)+condition("ResolvedRefs", resolved, generation)) + "}, "
	}
	a, b := answer("name: a, namespace: ns, kind: Gateway", "True", 2), "name: b, sectionName: web"
	parents := func(list string) string { return "parents: [" + list + "]" }
	check(t, gatewayAPI, "HTTPRoute", []example{
		{name: "no parents", want: rules.Ready},
		{name: "one parent silent", spec: two, status: parents(a), needs: rules.Controller, says: "parent b"},
		{name: "another section answered", spec: two, status: parents(a + answer("name: b", "True", 2)), needs: rules.Controller},
		{name: "one parent stale", spec: two, status: parents(a + answer(b, "True", 1)), needs: rules.Controller},
		{name: "unresolved", spec: two, status: parents(answer(b, "False", 2)), says: "parent b: ResolvedRefs=False"},
		{name: "accepted", spec: two, status: parents(a + answer(b, "False", 1) + answer(b, "True", 2)), want: rules.Ready},
	})
}
