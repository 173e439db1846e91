// Package rules decides whether a Kubernetes object is ready.
//
// A verdict is a pure function of a [Snapshot]. It never depends on the order in
// which changes were seen, so events that are lost, late or repeated cannot
// mislead it. Status that a controller wrote for an earlier generation proves
// neither success nor failure.
package rules

import (
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/schema/kinds"
)

// State is the outcome of a rule.
type State int

// The states. Ready and Failed end a wait.
const (
	Waiting State = iota
	Ready
	Failed
)

// String returns the state's name.
func (s State) String() string { return [...]string{"Waiting", "Ready", "Failed"}[s] }

// Need is what a waiting object lacks, where that is outside the object.
type Need int

const (
	// Progress means that the object's own status will tell.
	Progress Need = iota
	// Controller means that none has answered a custom resource; there may be none.
	Controller
	// Endpoint means that a Service is ready once [ReadyEndpoints] finds one.
	Endpoint
	// Backend means that an APIService is unavailable, perhaps because nothing backs its Service yet.
	Backend
	// Volume means that a claim is unbound, which is final if [BindsOnUse] holds for its class.
	Volume
)

// Verdict is what a rule makes of a snapshot.
type Verdict struct {
	State State
	// Message says where the object stands, such as "3/5 updated pods available".
	Message string
	// Warning is set when the object passes without being usable.
	Warning string
	Needs   Need
}

// Snapshot is all that a verdict depends on.
type Snapshot struct {
	// Object is the newest known state.
	Object *unstructured.Unstructured
	// Written is the response to the write that is awaited, or nil if there was none.
	Written *unstructured.Unstructured
	// Gone says that the object has been deleted, and Object is its last known state.
	Gone bool
	// WaitFor replaces the rule of the object's kind.
	WaitFor []Expectation
}

type rule func(Snapshot) Verdict

var byKind = map[schema.GroupKind]rule{
	{Kind: "Namespace"}:                  namespace,
	{Kind: "PersistentVolume"}:           typed(volume),
	{Kind: "PersistentVolumeClaim"}:      typed(claim),
	{Kind: "Pod"}:                        typed(pod),
	{Kind: "ReplicationController"}:      typed(replicaSet),
	{Kind: "ResourceQuota"}:              typed(quota),
	{Kind: "Secret"}:                     secret,
	{Kind: "Service"}:                    typed(service),
	{Group: "apps", Kind: "DaemonSet"}:   typed(daemonSet),
	{Group: "apps", Kind: "Deployment"}:  typed(deployment),
	{Group: "apps", Kind: "ReplicaSet"}:  typed(replicaSet),
	{Group: "apps", Kind: "StatefulSet"}: typed(statefulSet),
	{Group: "batch", Kind: "Job"}:        typed(job),

	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}: definition,
	{Group: "apiregistration.k8s.io", Kind: "APIService"}:             apiService,
	{Group: "networking.k8s.io", Kind: "Ingress"}:                     typed(ingress),

	{Group: gatewayGroup, Kind: "GatewayClass"}: gatewayWith("Accepted"),
	{Group: gatewayGroup, Kind: "Gateway"}:      gatewayWith("Accepted", "Programmed"),
	{Group: gatewayGroup, Kind: "GRPCRoute"}:    typed(route),
	{Group: gatewayGroup, Kind: "HTTPRoute"}:    typed(route),
	{Group: gatewayGroup, Kind: "TCPRoute"}:     typed(route),
	{Group: gatewayGroup, Kind: "TLSRoute"}:     typed(route),
	{Group: gatewayGroup, Kind: "UDPRoute"}:     typed(route),
}

// Judge returns the verdict on a snapshot. A built-in kind with no rule is
// ready; a custom one is judged by its conditions.
func Judge(s Snapshot) Verdict {
	judge := byKind[s.Object.GroupVersionKind().GroupKind()]
	switch {
	case len(s.WaitFor) > 0:
		judge = expectations
	case judge == nil && IsCustom(s.Object):
		judge = custom
	case judge == nil:
		return ready("")
	}
	switch {
	case s.Written != nil && s.Object.GetUID() != s.Written.GetUID():
		return failed("another object has taken its name")
	case s.Gone || s.Object.GetDeletionTimestamp() != nil:
		return deleted(s, judge(s))
	case s.Written != nil && s.Object.GetGeneration() < s.Written.GetGeneration():
		return unobserved
	}
	return judge(s)
}

// IsCustom reports whether obj's kind is not one of Kubernetes' own.
func IsCustom(obj *unstructured.Unstructured) bool {
	return !kinds.IsBuiltinGroup(obj.GroupVersionKind().Group)
}

// HasRule reports whether obj's kind has a rule of its own.
func HasRule(obj *unstructured.Unstructured) bool {
	return byKind[obj.GroupVersionKind().GroupKind()] != nil
}

// As converts an object to its Go type, without its managed fields.
func As[T any](obj *unstructured.Unstructured) (*T, error) {
	content := maps.Clone(obj.Object)
	if metadata, ok := content["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		delete(metadata, "managedFields") // most of the conversion's cost
		content["metadata"] = metadata
	}
	converted := new(T)
	return converted, runtime.DefaultUnstructuredConverter.FromUnstructured(content, converted)
}

func typed[T any](judge func(*T, Snapshot) Verdict) rule {
	return func(s Snapshot) Verdict {
		obj, err := As[T](s.Object)
		if err != nil {
			return failed("it cannot be read as a %s: %v", s.Object.GetKind(), err)
		}
		return judge(obj, s)
	}
}

func ready(format string, args ...any) Verdict {
	return Verdict{State: Ready, Message: fmt.Sprintf(format, args...)}
}

func waiting(format string, args ...any) Verdict {
	return Verdict{State: Waiting, Message: fmt.Sprintf(format, args...)}
}

func failed(format string, args ...any) Verdict {
	return Verdict{State: Failed, Message: fmt.Sprintf(format, args...)}
}

func (v Verdict) warning(text string) Verdict {
	v.Warning = text
	return v
}

func (v Verdict) needs(need Need) Verdict {
	v.Needs = need
	return v
}

// unobserved is the verdict while the status is that of an earlier generation.
var unobserved = waiting("waiting for its controller to see the change")

func text(obj *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(obj.Object, path...)
	return value
}
