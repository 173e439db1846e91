package conformance

import (
	"fmt"

	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
)

// logs returns what the user has been shown about the operation.
func (op *operation) logs() plugin.Logs {
	return op.resource.Logs().Visible().Where(func(l plugin.Log) bool { return l.Time.After(op.began) })
}

// says waits for status lines that mention every fact.
func (op *operation) says(facts ...string) *operation {
	var lines plugin.Logs
	said := func() bool {
		lines = op.logs().Statuses()
		return mentions(lines.String(), facts...)
	}
	op.t.eventually(func() bool { return said() || op.over() }, "no status line mentions %q", facts)
	if !said() {
		op.t.failf("it ended, and no status line mentioned %q: %v", facts, op.err)
	}
	for n := 1; ; n++ {
		if mentions(lines[:n].String(), facts...) {
			op.t.verdictAt(lines[n-1].Time)
			return op
		}
	}
}

// neverSaid requires that no message of an operation that has ended, nor its error, mentions fact.
func (op *operation) neverSaid(fact string) *operation {
	everything := fmt.Sprintln(op.logs(), op.err, op.resource.InitErrors)
	op.t.expect(!mentions(everything, fact), "it mentioned %q: %s", fact, everything)
	return op
}

// warned requires a warning that mentions every fact.
func (op *operation) warned(facts ...string) *operation {
	warnings := op.logs().Warnings()
	op.t.expect(len(warnings) > 0 && mentions(warnings.String(), facts...), "no warning mentions %q: %s", facts, warnings)
	return op
}

// quietly requires that there was no warning.
func (op *operation) quietly() {
	warnings := op.logs().Warnings()
	op.t.expect(len(warnings) == 0, "a healthy %s drew a warning: %s", op.object.GetKind(), warnings)
}
