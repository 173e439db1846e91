package await_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// trouble is an object that will not become ready after another is written, and what its wait must say.
type trouble struct {
	obj, before object
	want        []string
}

func troubles() map[string]trouble {
	web := func(image string, edits ...tc.Edit) object { return tc.Deployment(here, "web", image, 3, edits...) }
	mounts := func(source string, fields tc.Map) tc.Edit {
		return tc.InPod("volumes", []tc.Map{{"name": "v", source: fields}})
	}
	noAccount := tc.InPod("serviceAccountName", "nobody")
	noPods := tc.New("v1", "ResourceQuota", here, "none", tc.Set("spec.hard.pods", "0"))
	return map[string]trouble{
		"image pull":        {obj: web(tc.ImageUnpullable), want: []string{"3 pods, such as web-", `cannot pull image "` + tc.ImageUnpullable}},
		"crash loop":        {obj: web(tc.ImageCrashing), want: []string{"exited with code 3", "CrashLoopBackOff", "  | " + tc.CrashLog}},
		"out of memory":     {obj: web(tc.ImageOutOfMemory), want: []string{"OOMKilled"}},
		"unschedulable":     {obj: web(tc.ImageReady, tc.InPod("nodeSelector.disk", "gold")), want: []string{"node affinity/selector"}},
		"probe":             {obj: web(tc.ImageUnready), want: []string{"Readiness probe failed"}},
		"Secret":            {obj: web(tc.ImageReady, tc.NeedsSecret("key")), want: []string{`secret "key" not found`}},
		"ConfigMap":         {obj: web(tc.ImageReady, mounts("configMap", tc.Map{"name": "conf"})), want: []string{`configmap "conf" not found`}},
		"ServiceAccount":    {obj: web(tc.ImageReady, noAccount), want: []string{`serviceaccount "nobody" not found`}},
		"Job's account":     {obj: tc.Job(here, "x", tc.ImageReady, noAccount), want: []string{`serviceaccount "nobody" not found`}},
		"quota":             {obj: web(tc.ImageReady), before: noPods, want: []string{"exceeded quota"}},
		"StatefulSet quota": {obj: tc.StatefulSet(here, "x", tc.ImageReady, 1), before: noPods, want: []string{"exceeded quota"}},
		"DaemonSet":         {obj: tc.DaemonSet(here, "x", tc.ImageCrashing), want: []string{tc.CrashLog}},
		"Job's retries":     {obj: tc.Job(here, "x", tc.ImageFailing, tc.Set("spec.backoffLimit", 20)), want: []string{"exited with code 3", tc.CrashLog}},
		"Ingress":           {obj: ingress("web"), want: []string{"no address", `backend Service "web" does not exist`}},
		"claim": {
			obj: web(tc.ImageReady, mounts("persistentVolumeClaim", tc.Map{"claimName": "data"})), before: tc.Claim(here, "data"),
			want: []string{`claim "data" is unbound`},
		},
	}
}

// explains returns how long after the write the wait had said it all.
func (r *rig) explains(c trouble) time.Duration {
	if c.before != nil {
		if before := r.ready(c.before); c.before.GetKind() == "ResourceQuota" {
			before.succeeds()
		}
	}
	from := time.Now()
	r.ready(c.obj).says(c.want...)
	return time.Since(from)
}

func TestCausesAreReportedWhileTheWaitGoesOn(t *testing.T) {
	t.Parallel()
	for name, c := range troubles() {
		t.Run(name, func(t *testing.T) { parallelRig(t, await.Options{}).explains(c) })
	}
}

func TestAWaitHealsWithItsCause(t *testing.T) {
	r := parallelRig(t, await.Options{})
	w := r.ready(tc.Deployment(here, "web", tc.ImageReady, 1, tc.NeedsSecret("key"))).says("not found")
	r.write(tc.Secret(here, "key", nil))
	w.succeeds()
}

func TestAFailureRepeatsACauseWhosePodHasGone(t *testing.T) {
	r := parallelRig(t, await.Options{})
	w := r.ready(tc.Job(here, "x", tc.ImageUnpullable)).says("cannot pull image")
	r.write(tc.Job(here, "x", tc.ImageUnpullable, tc.Set("spec.activeDeadlineSeconds", 1)))
	w.fails("DeadlineExceeded", "cannot pull image")
}

func TestABrokenStatefulSetPodIsNamedAsTheObstacle(t *testing.T) {
	r := parallelRig(t, await.Options{})
	r.ready(tc.StatefulSet(here, "db", tc.ImageInvalid, 1)).fails("is invalid")
	w := r.ready(tc.StatefulSet(here, "db", tc.ImageReady, 1)).says("earlier revision holds the rollout up; delete pod db-0")
	r.remove(tc.New("v1", "Pod", r.ns, "db-0"), "Background")
	w.succeeds()
}

func TestLogsAreMaskedBeforeTheyAreCut(t *testing.T) {
	const secret = "k1\nk2\nk3\nk4\nk5\nk6\nk7"
	r := parallelRig(t, await.Options{Redact: strings.NewReplacer(secret, "[secret]").Replace})
	log := "key " + secret + "\n\x1b[2J" + strings.Repeat("é", 5000) + "\nthe end"
	said := r.ready(tc.Pod(here, "x", tc.ImageCrashing, tc.Logging(log))).says("key [secret]", "é…", "the end").transcript()
	assert.NotContains(t, said, "k7")
	assert.NotContains(t, said, "\x1b")
}

func TestLogsCanBeHidden(t *testing.T) {
	r := parallelRig(t, await.Options{HidePodLogs: true})
	said := r.ready(tc.Pod(here, "x", tc.ImageCrashing)).says("CrashLoopBackOff").transcript()
	assert.NotContains(t, said, tc.CrashLog)
	assert.Zero(t, r.sent(func(r faultproxy.Request) bool { return r.Subresource == "log" }))
}

func TestExplanationsNeverHoldAVerdictUp(t *testing.T) {
	r := parallelRig(t, await.Options{})
	evidence := faultproxy.Resource("pods", "replicasets", "events")
	r.proxy.Inject(evidence, faultproxy.Hang)
	w := r.ready(tc.Deployment(here, "web", tc.ImageHeld, 1))
	tc.Eventually(t, "it looks for causes", func() bool { return r.sent(evidence) > 0 })
	r.release()
	w.succeeds()
	r.ready(tc.Job(here, "x", tc.ImageFailing)).fails("the Job failed")
}
