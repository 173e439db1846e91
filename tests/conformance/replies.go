package conformance

import (
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fp "github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

var lostReplies = []Scenario{
	{Name: "create/reset", run: func(t *trial) { lostCreate(t, t.deployment(tc.ImageSlow), fp.Reset) }},
	{Name: "create/504", run: func(t *trial) {
		lostCreate(t, t.deployment(tc.ImageSlow), fp.Status(http.StatusGatewayTimeout))
	}},
	{Name: "create/silence", run: func(t *trial) {
		lostCreate(t, t.deployment(tc.ImageSlow), func(req *http.Request, next fp.Next) (*http.Response, error) {
			t.proxy.Silence()
			return fp.Hang(req, next)
		})
	}},
	{Name: "create/auto-named", run: func(t *trial) {
		o := t.deployment(tc.ImageSlow)
		o.SetName("")
		lostCreate(t, o, fp.Reset)
	}},
	{Name: "create/generate-name", run: func(t *trial) {
		t.config["enableServerSideApply"] = false
		o := t.deployment(tc.ImageSlow, tc.Set("metadata.generateName", "web-"))
		o.SetName("")
		lostCreate(t, o, fp.Reset)
	}},
	{Name: "create/never-arrived", run: func(t *trial) {
		t.proxy.Inject(fp.Writes.First(1), fp.Reset)
		t.up(t.deployment(tc.ImageReady)).succeeds().left(rolledOut(1, 1)...).tracked()
	}},
	{Name: "create/unanswered-until-the-timeout", run: func(t *trial) {
		t.connect()
		t.proxy.Inject(fp.Writes.First(1), fp.AfterApplying(fp.Hang))
		t.timeout = limit
		t.up(t.configMap(app)).ends().tracked()
	}},
	{Name: "create/cancelled", run: func(t *trial) {
		t.connect()
		t.proxy.Inject(fp.Writes.First(1), fp.AfterApplying(fp.Hang))
		op := t.up(t.deployment(tc.ImageHeld))
		t.reaches(op.object)
		op.cancelled()
	}},
	{Name: "create/someone-else-got-there", run: func(t *trial) {
		o := t.configMap(app)
		t.proxy.Inject(fp.Writes.First(1), func(req *http.Request, next fp.Next) (*http.Response, error) {
			_, _ = t.client(o).Create(t.ctx, o, metav1.CreateOptions{FieldManager: "pulumi-kubernetes"})
			return fp.Reset(req, next)
		})
		notAdopted(t, o)
	}},
	{Name: "create/another-stack-has-it", run: func(t *trial) {
		o := t.ensure(t.configMap(app))
		t.nextRun()
		clear(t.resources) // a stack with the same names, in another backend
		t.proxy.Inject(fp.Writes.First(1), fp.AfterApplying(fp.Reset))
		notAdopted(t, o)
	}},
	{Name: "update", run: func(t *trial) {
		t.ensure(t.deployment(tc.ImageReady))
		t.proxy.Inject(fp.Writes.First(2), fp.AfterApplying(fp.Reset)) // the first may only move field ownership
		t.up(t.deployment(tc.ImageHeld)).waits().after(t.release).succeedsAt(rolledOut(2, 1)...)
	}},
	{Name: "delete", run: func(t *trial) {
		o := t.ensure(t.configMap(app, pinned))
		t.proxy.Inject(fp.Writes.First(1), fp.AfterApplying(fp.Reset))
		op := t.destroy(o)
		t.reaches(o, "deletionTimestamp")
		t.unpin(op.lasts(hold).object)
		op.deleted()
	}},
	{Name: "delete/spares-a-namesake", run: func(t *trial) {
		o := t.ensure(t.configMap(app, tc.Annotate("pulumi.com/deletionPropagationPolicy", "background")))
		t.proxy.Inject(fp.Writes.First(1), fp.AfterApplying(func(req *http.Request, next fp.Next) (*http.Response, error) {
			_, _ = t.client(o).Create(t.ctx, o, metav1.CreateOptions{})
			return fp.Reset(req, next)
		}))
		t.expect(t.destroy(o).succeeds().final != nil, "the retry deleted someone else's new object of the same name")
	}},
}

// lostCreate has the server apply a Deployment's create, and answers it with reply.
func lostCreate(t *trial, o object, reply fp.Fault) {
	t.connect()
	t.proxy.Inject(fp.Writes.First(1), fp.AfterApplying(reply))
	op := t.up(o)
	t.reaches(o, rolledOut(1, 1)...)
	op.succeeds()
	made := t.all("apps/v1", "Deployment")
	t.expect(len(made) == 1, "it made %d Deployments", len(made))
	outputs := op.resource.Outputs
	t.expect(plugin.Get(outputs, "metadata.uid") == string(made[0].GetUID()), "the state holds another object")
	t.expect(plugin.Get(outputs, "status.availableReplicas") != nil, "it did not wait for the object that it recovered")
	again, err := op.resource.Preview(o.Object)
	t.expect(err == nil && again.Op == plugin.OpSame, "the next preview says %q: %v", again.Op, err)
}

func notAdopted(t *trial, o object) {
	op := t.up(o).fails()
	t.expect(op.final != nil, "the other object is gone")
	t.expect(op.resource.ID == "", "someone else's object is in the state")
}
