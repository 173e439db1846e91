package await_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/await/rules"
	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// define installs a kind as someone else would, and returns a builder of its objects.
func (r *rig) define(conditions bool) func(name string, edits ...tc.Edit) object {
	r.t.Helper()
	group := r.ns + ".example.test"
	r.start(r.t.Context(), r.Ready, await.Request{Object: cluster.Apply(r.t, tc.CRD(group, "Widget", conditions))}).succeeds()
	return func(name string, edits ...tc.Edit) object { return tc.New(group+"/v1", "Widget", here, name, edits...) }
}

func condition(kind, status string, generation int) tc.Map {
	return tc.Map{"conditions": []tc.Map{{"type": kind, "status": status, "message": "as told", "observedGeneration": generation}}}
}

func TestACustomResourceIsJudgedByItsConditions(t *testing.T) {
	r := parallelRig(t, await.Options{ControllerGrace: forever})
	widget := r.define(true)
	w := r.ready(widget("a")).says("controller")
	assert.Equal(t, rules.Ready, await.Judge(w.written, nil).State, "a refresh does not judge it")
	r.setStatus(w.written, condition("Ready", "False", 1))
	w.says("Ready=False: as told")
	r.setStatus(w.written, condition("Ready", "True", 1))
	w.succeeds()

	w = r.ready(widget("a", tc.Set("spec.size", 2))).says("controller")
	r.setStatus(w.written, condition("Stalled", "True", 2))
	w.fails("stalled: as told")
}

func TestASilentKindCostsOneGrace(t *testing.T) {
	r := parallelRig(t, await.Options{ControllerGrace: brief})
	widget := r.define(true)
	r.ready(widget("a")).succeeds("no controller answered within")
	r.ready(widget("b")).succeeds("no controller answered an earlier Widget")
}

func TestADeadWatchIsNotTakenForASilentController(t *testing.T) {
	r := parallelRig(t, await.Options{ControllerGrace: brief})
	written := r.write(r.define(true)("a"))
	r.proxy.Tamper(faultproxy.Watches, faultproxy.Drop)
	r.setStatus(written, condition("Ready", "False", 1))
	r.start(t.Context(), r.Ready, await.Request{Object: written}).says("Ready=False").outlasts(pause)
}

func TestCustomResourcesThatAreNotAwaited(t *testing.T) {
	t.Parallel()
	t.Run("no conditions in the schema", func(t *testing.T) {
		r := parallelRig(t, await.Options{ControllerGrace: forever})
		r.ready(r.define(false)("a")).succeeds()
	})
	t.Run("turned off", func(t *testing.T) {
		r := parallelRig(t, await.Options{ControllerGrace: forever, SkipCustomResources: true})
		r.ready(r.define(true)("a")).succeeds()
	})
	t.Run("known from our own write", func(t *testing.T) {
		r := parallelRig(t, await.Options{ControllerGrace: forever})
		widget := r.define(false)
		r.write(tc.CRD(r.ns+".example.test", "Widget", false))
		r.proxy.Inject(faultproxy.All, faultproxy.Hang)
		r.ready(widget("a")).succeeds()
	})
	t.Run("known from the published schema", func(t *testing.T) {
		r := parallelRig(t, await.Options{ControllerGrace: forever})
		widget := r.define(false)
		tc.Eventually(t, "the schema is published", func() bool {
			return cluster.Client().Discovery().RESTClient().Get().AbsPath("/openapi/v3/apis", widget("a").GetAPIVersion()).Do(t.Context()).Error() == nil
		})
		r.proxy.Inject(faultproxy.Resource("customresourcedefinitions"), faultproxy.Status(403))
		r.ready(widget("a")).succeeds()
	})
}

func TestAllCustomResourcesMeansThoseThatCanHaveAStatus(t *testing.T) {
	r := parallelRig(t, await.Options{ControllerGrace: forever, AllCustomResources: true})
	w := r.ready(r.define(false)("a")).says("controller")
	r.setStatus(w.written, condition("Ready", "False", 1))
	w.says("Ready=False: as told")
	r.setStatus(w.written, condition("Ready", "True", 1))
	w.succeeds()

	group := r.ns + ".example.test"
	versions := []tc.Map{{"name": "v1", "served": true, "storage": true, "schema": tc.Map{"openAPIV3Schema": tc.Map{"type": "object"}}}}
	r.ready(tc.CRD(group, "Note", false, tc.Set("spec.versions", versions))).succeeds()
	r.ready(tc.New(group+"/v1", "Note", here, "a")).succeeds()
}

func TestInAJamOnlyDefaultWaitsOnCustomResourcesYield(t *testing.T) {
	queue := &backlog{}
	queue.blocked.Store(true)
	r := parallelRig(t, await.Options{Backlog: queue, JamAfter: brief, ControllerGrace: forever})
	written := r.write(r.define(true)("a"))
	r.setStatus(written, condition("Ready", "False", 1))
	r.start(t.Context(), r.Ready, await.Request{Object: written}).succeeds(advice)

	waitFor, _ := rules.ParseWaitFor("condition=Ready")
	r.start(t.Context(), r.Ready, await.Request{Object: written, WaitFor: waitFor}).says(advice).outlasts(pause)
}

func TestADefinitionWhoseNamesAreTakenFails(t *testing.T) {
	r := parallelRig(t, await.Options{})
	r.define(false)
	r.ready(tc.CRD(r.ns+".example.test", "Gadget", false, tc.Set("spec.names.shortNames", []string{"widgets"}))).fails(`"widgets" is already in use`)
}
