package rules

import (
	"fmt"
	"strings"
)

// definition judges a CustomResourceDefinition.
func definition(s Snapshot) Verdict {
	names := ConditionOf(s.Object, "NamesAccepted")
	if names.Is("False") {
		if !s.inherited(names) || stillClaimed(s, names.field("message")) {
			return failed("%s; choose other names, or delete the definition that has them", Join("its names are not accepted", names.Why()))
		}
		return unobserved
	}
	if ConditionOf(s.Object, "Established").Is("True") {
		return ready("established")
	}
	return waiting("not established yet")
}

// stillClaimed reports whether a conflict, whose message quotes the names at
// fault, is about one that the definition has now.
func stillClaimed(s Snapshot, conflict string) bool {
	spec, _ := s.Object.Object["spec"].(map[string]any)
	names, _ := spec["names"].(map[string]any)
	claimed, _ := names["shortNames"].([]any)
	for _, name := range append([]any{names["plural"], names["singular"], names["kind"], names["listKind"]}, claimed...) {
		if strings.Contains(conflict, fmt.Sprintf("%q", name)) {
			return true
		}
	}
	return false
}
