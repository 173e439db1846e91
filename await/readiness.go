package await

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/await/explain"
	"github.com/readywatch/pulumi-kubernetes/await/rules"
	"github.com/readywatch/pulumi-kubernetes/await/watch"
)

// readiness is the goal of [Waiter.Ready]. It settles what a rule leaves to other objects.
type readiness struct {
	*wait

	// inherited holds the pods that were a Service's ready endpoints at first sight.
	inherited map[string]bool
	// backerAwaited says that a workload behind the Service has a wait of its own.
	backerAwaited bool
	// starting says that the Service has an endpoint that is not ready.
	starting bool
	goneAt   time.Time
}

func (r *readiness) judge(s rules.Snapshot) rules.Verdict {
	verdict := rules.Judge(s)
	switch {
	case verdict.State == rules.Failed && s.Gone && r.farewellMayFollow(s):
		return rules.Verdict{Message: "reading its last state"}
	case len(s.WaitFor) == 0 && rules.IsCustom(s.Object):
		return r.custom(verdict)
	case verdict.Needs == rules.Endpoint:
		return r.yielding(r.service(s.Object, verdict))
	case verdict.Needs == rules.Backend:
		return r.yielding(r.apiService(s.Object, verdict))
	case verdict.Needs == rules.Volume && r.bindsOnUse(s.Object):
		return rules.Verdict{State: rules.Ready}
	}
	return verdict
}

// farewellMayFollow holds off on a Job that expires by itself. A read can find it
// gone before the watch delivers its last state, which says how it ended.
func (r *readiness) farewellMayFollow(s rules.Snapshot) bool {
	if _, expires, _ := unstructured.NestedInt64(s.Object.Object, "spec", "ttlSecondsAfterFinished"); !expires {
		return false
	}
	if r.goneAt.IsZero() {
		r.goneAt = time.Now()
	}
	s.Gone = false
	return rules.Judge(s).State == rules.Waiting && !r.reached(r.goneAt.Add(r.options.CheckAfter))
}

// yielding gives up a wait in a jam, because what would end it may be next in the queue.
func (r *readiness) yielding(verdict rules.Verdict) rules.Verdict {
	if verdict.State != rules.Waiting {
		return verdict
	}
	if advice, jammed := r.jammed(); jammed {
		return passWith("not ready (" + verdict.Message + "), but no longer awaited, so dependents may start early. " + advice)
	}
	return verdict
}

func passWith(warning string) rules.Verdict {
	return rules.Verdict{State: rules.Ready, Warning: warning}
}

func (r *readiness) bindsOnUse(claim *unstructured.Unstructured) bool {
	name := rules.ClassOf(claim)
	if name == "" {
		return false
	}
	state := r.see(watch.Named(explain.StorageClasses, "", name).Polled())
	if !forbidden(state) {
		return only(state) != nil && rules.BindsOnUse(only(state))
	}
	// Those who may not read classes can still hear it from the volume controller.
	about := "reason=WaitForFirstConsumer,involvedObject.uid=" + string(claim.GetUID())
	return len(r.see(watch.Matching(watch.Events, claim.GetNamespace(), "", about).Sample(1)).Objects) > 0
}

func (r *readiness) explain(s rules.Snapshot, verdict rules.Verdict) (rules.Verdict, []string) {
	if verdict.Needs == rules.Endpoint {
		if r.backerAwaited {
			return verdict, nil // that workload's wait explains, and knows which pods are current
		}
		pods := evidence{r.wait}.Pods(s.Object.GetNamespace(), selectorOf(s.Object).String())
		pods = slices.DeleteFunc(pods, func(p *corev1.Pod) bool { return !live(p) })
		return verdict, explain.Pods(pods, evidence{r.wait})
	}
	report := explain.Unready(s.Object, evidence{r.wait})
	if images := rules.Images(report.Pods...); images.State == rules.Failed && len(s.WaitFor) == 0 {
		verdict = images
	}
	return verdict, report.Causes
}

// deletion is the goal of [Waiter.Gone].
type deletion struct{ *wait }

func (d *deletion) judge(s rules.Snapshot) rules.Verdict {
	// With nothing to hold it, the object may have gone with the response, and no event will follow.
	if grace := d.req.Object.GetDeletionGracePeriodSeconds(); len(d.req.Object.GetFinalizers()) == 0 && (grace == nil || *grace == 0) {
		d.confirmed(d.started)
	}
	return rules.Deletion(s)
}

func (d *deletion) explain(s rules.Snapshot, verdict rules.Verdict) (rules.Verdict, []string) {
	return verdict, explain.Undeleted(s.Object, sparing{evidence{d.wait}}, time.Now())
}
