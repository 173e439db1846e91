package await_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func TestCausesAreReportedWhileTheWaitGoesOn(t *testing.T) {
	t.Parallel()
	web := func(image string, edits ...tc.Edit) object { return tc.Deployment(here, "web", image, 3, edits...) }
	mounts := func(source string, fields tc.Map) tc.Edit {
		return tc.InPod("volumes", []tc.Map{{"name": "v", source: fields}})
	}
	noAccount := tc.InPod("serviceAccountName", "nobody")
	noPods := tc.New("v1", "ResourceQuota", here, "none", tc.Set("spec.hard.pods", "0"))
	for name, c := range map[string]struct {
		obj, before object
		want        []string
	}{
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
	} {
		t.Run(name, func(t *testing.T) {
			r := parallelRig(t, await.Options{})
			if c.before == noPods {
				r.ready(c.before).succeeds()
			} else if c.before != nil {
				r.write(c.before)
			}
			r.ready(c.obj).says(c.want...)
		})
	}
}

func TestAWaitHealsWithItsCause(t *testing.T) {
	r := parallelRig(t, await.Options{})
	w := r.ready(tc.Deployment(here, "web", tc.ImageReady, 1, tc.NeedsSecret("key"))).says("not found")
	r.write(tc.Secret(here, "key", nil))
	w.succeeds()
}

func TestABrokenStatefulSetPodIsNamedAsTheObstacle(t *testing.T) {
	r := parallelRig(t, await.Options{})
	r.ready(tc.StatefulSet(here, "db", tc.ImageInvalid, 1)).fails("is invalid")
	w := r.ready(tc.StatefulSet(here, "db", tc.ImageReady, 1)).says("pod db-0 is of an earlier revision")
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
