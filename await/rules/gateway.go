package rules

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
)

const gatewayGroup = "gateway.networking.k8s.io"

// gatewayWith judges a Gateway or a GatewayClass by the conditions that it must have.
func gatewayWith(required ...string) rule {
	return func(s Snapshot) Verdict {
		return allTrue(s.Object, conditions(s.Object), required...)
	}
}

// allTrue requires each condition in turn. The first shows whether a controller has answered.
func allTrue(obj *unstructured.Unstructured, list []any, required ...string) Verdict {
	for i, kind := range required {
		c := find(list, kind)
		_, published := c.observed(obj)
		placeholder := !published && c.Is("Unknown") // the schema's default
		switch absent := c == nil || placeholder || c.stale(obj); {
		case absent && i == 0:
			return unobserved.needs(Controller)
		case absent:
			return waiting("not %s yet", kind)
		case !c.Is("True"):
			return waiting("%s", c)
		}
	}
	return ready("%s", required[len(required)-1])
}

type parentRef struct {
	Group       *string `json:"group"`
	Kind        string  `json:"kind"`
	Namespace   string  `json:"namespace"`
	Name        string  `json:"name"`
	SectionName string  `json:"sectionName"`
	Port        int32   `json:"port"`
}

// is compares references, either of which may leave out defaults.
func (p parentRef) is(other parentRef, namespace string) bool {
	return ptr.Deref(p.Group, gatewayGroup) == ptr.Deref(other.Group, gatewayGroup) &&
		cmp.Or(p.Kind, "Gateway") == cmp.Or(other.Kind, "Gateway") &&
		cmp.Or(p.Namespace, namespace) == cmp.Or(other.Namespace, namespace) &&
		p.Name == other.Name && p.SectionName == other.SectionName && p.Port == other.Port
}

type gatewayRoute struct {
	Spec struct {
		ParentRefs []parentRef `json:"parentRefs"`
	} `json:"spec"`
	Status struct {
		Parents []struct {
			ParentRef  parentRef `json:"parentRef"`
			Conditions []any     `json:"conditions"`
		} `json:"parents"`
	} `json:"status"`
}

func route(r *gatewayRoute, s Snapshot) Verdict {
	verdict := ready("Accepted")
	for _, parent := range r.Spec.ParentRefs {
		answer := r.answerOf(parent, s.Object)
		if answer.State == Ready {
			continue
		}
		answer.Message = Join("parent "+parent.Name, answer.Message)
		if verdict = answer; answer.Needs != Controller {
			break // a refusal outweighs another parent's silence
		}
	}
	return verdict
}

func (r *gatewayRoute) answerOf(parent parentRef, obj *unstructured.Unstructured) Verdict {
	for _, entry := range r.Status.Parents {
		if !entry.ParentRef.is(parent, obj.GetNamespace()) {
			continue
		}
		required := []string{"Accepted"}
		if find(entry.Conditions, "ResolvedRefs") != nil { // some controllers set it only when it is false
			required = append(required, "ResolvedRefs")
		}
		// A controller that used to own the parent may have left an entry too.
		if answer := allTrue(obj, entry.Conditions, required...); answer.Needs != Controller {
			return answer
		}
	}
	return unobserved.needs(Controller)
}
