package rules

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// custom follows the kstatus conventions, and also heeds the generation that
// each condition speaks of.
func custom(s Snapshot) Verdict {
	obj := s.Object
	readiness, stalled, reconciling := ConditionOf(obj, "Ready"), ConditionOf(obj, "Stalled"), ConditionOf(obj, "Reconciling")
	if stalled.Is("True") && !stalled.stale(obj) {
		if _, published := stalled.observed(obj); published || !s.inherited(stalled) {
			return failed("%s", Join("stalled", stalled.Why()))
		}
		return waiting("%s", stalled) // it may predate the write
	}
	switch {
	case reconciling.Is("True") && !reconciling.stale(obj):
		return waiting("%s", Join("reconciling", reconciling.Why()))
	case readiness != nil && !readiness.stale(obj) && !readiness.Is("True"):
		return waiting("%s", readiness)
	case s.statusIsCurrent(readiness):
		return ready("ready")
	case s.statusChanged():
		return unobserved
	}
	return unobserved.needs(Controller)
}

func (s Snapshot) statusIsCurrent(readiness Condition) bool {
	obj := s.Object
	if lags(obj) || readiness.stale(obj) {
		return false
	}
	if _, published := readiness.observed(obj); published || readiness != nil {
		return true
	}
	if list := conditions(obj); len(list) > 0 {
		return slices.ContainsFunc(list, func(item any) bool {
			fields, _ := item.(map[string]any)
			return !Condition(fields).stale(obj)
		})
	}
	// A status that no one has written holds the schema's defaults.
	return len(statusOf(obj)) > 0 && (s.statusChanged() || slices.ContainsFunc(obj.GetManagedFields(),
		func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "status" }))
}

func (s Snapshot) statusChanged() bool {
	return s.Written != nil && len(statusOf(s.Object)) > 0 && !reflect.DeepEqual(statusOf(s.Object), statusOf(s.Written))
}
