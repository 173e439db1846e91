package await

import (
	"fmt"
	"time"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
)

// custom bounds the wait for a controller that may not exist.
func (r *readiness) custom(verdict rules.Verdict) rules.Verdict {
	kind := r.req.Resource.GroupResource()
	if verdict.Needs != rules.Controller {
		r.customs.silent.Delete(kind)
		return r.yielding(verdict)
	}
	advice := "so it was not awaited. If its controller is only slow, annotate it with pulumi.com/waitFor."
	// Objects that were already waiting when the kind fell silent may yet be answered.
	if since, ok := r.customs.silent.Load(kind); ok && r.started.After(since.(time.Time)) { //nolint:forcetypeassert // Stored below.
		return passWith(fmt.Sprintf("no controller answered an earlier %s, %s", r.req.Object.GetKind(), advice))
	}
	if end := r.started.Add(r.options.ControllerGrace); r.reached(end) && r.confirmed(end) {
		// The confirmation may have brought an answer that this pass has not seen.
		if rules.Judge(r.snapshot()).Needs == rules.Controller {
			r.customs.silent.LoadOrStore(kind, time.Now())
			return passWith(fmt.Sprintf("no controller answered within %s, %s", r.options.ControllerGrace, advice))
		}
	}
	return verdict
}
