package rules

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Condition is an entry of status.conditions. It is read leniently, since custom
// resources shape theirs as they like. The nil Condition is one that is absent.
type Condition map[string]any

// ConditionOf returns obj's condition of a type, compared without case.
func ConditionOf(obj *unstructured.Unstructured, kind string) Condition {
	if obj == nil {
		return nil
	}
	return find(conditions(obj), kind)
}

func conditions(obj *unstructured.Unstructured) []any {
	list, _ := statusOf(obj)["conditions"].([]any)
	return list
}

func statusOf(obj *unstructured.Unstructured) map[string]any {
	status, _ := obj.Object["status"].(map[string]any)
	return status
}

func find(list []any, kind string) Condition {
	for _, item := range list {
		if fields, ok := item.(map[string]any); ok && strings.EqualFold(Condition(fields).field("type"), kind) {
			return fields
		}
	}
	return nil
}

func (c Condition) field(name string) string {
	value, _ := c[name].(string)
	return value
}

// Is reports whether the condition has a status, compared without case.
func (c Condition) Is(status string) bool { return strings.EqualFold(c.field("status"), status) }

// Why returns the condition's reason and message.
func (c Condition) Why() string { return Join(c.field("reason"), c.field("message")) }

// String returns the condition in full: "Ready=False: Reason: message".
func (c Condition) String() string { return Join(c.field("type")+"="+c.field("status"), c.Why()) }

// Join puts colons between the parts that are not empty.
func Join(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, ": ")
}

// observed returns the generation that c speaks of: its own, or else that of the whole status.
func (c Condition) observed(obj *unstructured.Unstructured) (generation int64, published bool) {
	if generation, published = c["observedGeneration"].(int64); !published {
		generation, published = statusOf(obj)["observedGeneration"].(int64)
	}
	return generation, published
}

// stale reports whether c is known to speak of an earlier generation.
func (c Condition) stale(obj *unstructured.Unstructured) bool {
	generation, published := c.observed(obj)
	return published && generation < obj.GetGeneration()
}

// lags reports whether the status as a whole is known to speak of an earlier generation.
func lags(obj *unstructured.Unstructured) bool { return Condition(nil).stale(obj) }

// inherited reports whether c is just as it was when the write returned.
func (s Snapshot) inherited(c Condition) bool {
	return reflect.DeepEqual(c, ConditionOf(s.Written, c.field("type")))
}
