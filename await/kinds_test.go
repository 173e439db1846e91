package await_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/await/rules"
	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func TestWorkloadsWaitForTheirPodsWithoutAlarm(t *testing.T) {
	t.Parallel()
	controller := tc.ReplicaSet(here, "web", tc.ImageHeld, 2, tc.Set("apiVersion", "v1"), tc.Set("kind", "ReplicationController"), tc.Set("spec.selector", tc.Map{"app": "web"}))
	for status, obj := range map[string]object{
		"0/3 updated pods available": tc.Deployment(here, "web", tc.ImageHeld, 3),
		"0/3 pods available":         tc.ReplicaSet(here, "web", tc.ImageHeld, 3),
		"0/2 pods available":         controller,
		"1/2 pods updated":           tc.StatefulSet(here, "web", tc.ImageHeld, 2),
		"0/1 pods available":         tc.DaemonSet(here, "web", tc.ImageHeld),
		"0/1 pods succeeded":         tc.Job(here, "web", tc.ImageHeld),
		"Pending":                    tc.Pod(here, "web", tc.ImageHeld),
	} {
		t.Run(obj.GetKind(), func(t *testing.T) {
			r := parallelRig(t, await.Options{ExplainAfter: time.Millisecond})
			w := r.ready(obj).says(status).outlasts(500 * time.Millisecond)
			r.release()
			final := w.succeeds()
			assert.Equal(t, rules.Ready, await.Judge(final, nil).State)
			assert.NotEmpty(t, final.GetManagedFields(), "the result is the whole object")
			_, causes, hints := w.said()
			assert.Empty(t, causes)
			assert.Empty(t, hints)
		})
	}
}

func TestAnUpdateWaitsForItsOwnPods(t *testing.T) {
	t.Parallel()
	for name, obj := range map[string]object{
		"rolling":     tc.Deployment(here, "web", tc.ImageReady, 2),
		"Recreate":    tc.Deployment(here, "web", tc.ImageReady, 2, tc.Set("spec.strategy.type", "Recreate")),
		"StatefulSet": tc.StatefulSet(here, "web", tc.ImageReady, 2),
		"partition":   tc.StatefulSet(here, "web", tc.ImageReady, 2, tc.Set("spec.updateStrategy.rollingUpdate.partition", 1)),
		"DaemonSet":   tc.DaemonSet(here, "web", tc.ImageReady),
	} {
		t.Run(name, func(t *testing.T) {
			r := parallelRig(t, await.Options{})
			r.ready(obj).succeeds()
			w := r.ready(tc.With(obj, tc.InContainer("image", tc.ImageHeld))).says("available").outlasts(500 * time.Millisecond)
			r.release()
			assert.EqualValues(t, 2, count(w.succeeds(), "observedGeneration"))
		})
	}
}

func TestARollbackOutlivesTheFailureThatItMends(t *testing.T) {
	r := parallelRig(t, await.Options{ExplainAfter: time.Millisecond})
	deployment := func(image string, deadline int) object {
		return tc.Deployment(here, "web", image, 1, tc.Set("spec.progressDeadlineSeconds", deadline), tc.Set("spec.strategy.type", "Recreate"))
	}
	r.ready(deployment(tc.ImageReady, 600)).succeeds()
	r.ready(deployment(tc.ImageUnpullable, 1)).fails("ProgressDeadlineExceeded")
	r.ready(deployment(tc.ImageInvalid, 600)).fails("is invalid", "InvalidImageName")

	cluster.Node().Treat(r.ns, tc.ImageReady, tc.ImageHeld)
	w := r.ready(deployment(tc.ImageReady, 600)).says("0/1").outlasts(time.Second)
	r.release()
	w.succeeds()
	_, causes, _ := w.said()
	assert.Empty(t, causes)
}

func TestHopelessWaitsFailAtOnce(t *testing.T) {
	t.Parallel()
	expiring := tc.Set("spec.ttlSecondsAfterFinished", 0)
	for name, c := range map[string]struct {
		obj  object
		want []string
	}{
		"Job":          {tc.Job(here, "x", tc.ImageFailing), []string{"the Job failed: BackoffLimitExceeded"}},
		"expiring Job": {tc.Job(here, "x", tc.ImageFailing, expiring), []string{"the Job failed"}},
		"Pod":          {tc.Pod(here, "x", tc.ImageFailing, tc.InPod("restartPolicy", "Never")), []string{"the pod failed", "exited with code 3"}},
		"StatefulSet":  {tc.StatefulSet(here, "x", tc.ImageInvalid, 1), []string{tc.ImageInvalid}},
		"DaemonSet":    {tc.DaemonSet(here, "x", tc.ImageInvalid), []string{tc.ImageInvalid}},
	} {
		t.Run(name, func(t *testing.T) { parallelRig(t, await.Options{}).ready(c.obj).fails(c.want...) })
	}
}

func TestAJobThatExpiresIsJudgedByItsLastState(t *testing.T) {
	r := parallelRig(t, await.Options{})
	r.ready(tc.Job(here, "x", tc.ImageFinished, tc.Set("spec.ttlSecondsAfterFinished", 0))).succeeds()
}

func TestAnObjectDeletedUnderTheWaitFailsIt(t *testing.T) {
	t.Parallel()
	for name, deaf := range map[string]bool{"seen": false, "replaced unseen": true} {
		t.Run(name, func(t *testing.T) {
			r := parallelRig(t, await.Options{})
			w := r.ready(ingress("web")).says("no address")
			if deaf {
				r.proxy.Tamper(faultproxy.Watches, faultproxy.Drop)
			}
			r.remove(w.written, metav1.DeletePropagationBackground)
			r.setStatus(r.write(ingress("web")), address)
			w.fails("deleted during the wait")
		})
	}
}

func TestWhatIsReadyAsWrittenCostsNoRequest(t *testing.T) {
	r := parallelRig(t, await.Options{})
	r.ready(tc.ConfigMap(here, "x", nil)).succeeds()
	r.ready(tc.Secret(here, "x", nil)).succeeds()
	r.ready(tc.Service(here, "x", tc.Set("spec.clusterIP", "None"))).succeeds()
	r.ready(tc.Deployment(here, "x", tc.ImageHeld, 1, tc.Set("spec.paused", true))).succeeds("paused")
	r.ready(tc.Job(here, "x", tc.ImageHeld, tc.Set("spec.suspend", true))).succeeds("suspended")
	assert.Empty(t, r.proxy.Requests(faultproxy.All))
}

func TestANameAloneStandsForTheLiveObject(t *testing.T) {
	r := parallelRig(t, await.Options{})
	r.write(tc.DaemonSet(here, "web", tc.ImageHeld))
	name := await.Request{Object: tc.New("apps/v1", "DaemonSet", r.ns, "web")}
	w := r.start(t.Context(), r.Ready, name).says("0/1 pods available")
	r.release()
	live := w.succeeds()

	w = r.start(t.Context(), r.Gone, name).outlasts(300 * time.Millisecond)
	r.remove(live, metav1.DeletePropagationBackground)
	w.succeeds()
}

func TestClaims(t *testing.T) {
	t.Parallel()
	for name, denied := range map[string]bool{"first consumer": false, "first consumer, class unreadable": true} {
		t.Run(name, func(t *testing.T) {
			r := parallelRig(t, await.Options{})
			if denied {
				r.proxy.Inject(faultproxy.Resource("storageclasses"), faultproxy.Status(403))
			}
			r.write(tc.New("storage.k8s.io/v1", "StorageClass", "", r.ns, tc.Set("provisioner", "example.test/none"), tc.Set("volumeBindingMode", "WaitForFirstConsumer")))
			r.ready(tc.Claim(here, "data", tc.Set("spec.storageClassName", r.ns))).succeeds()
		})
	}
	t.Run("bound", func(t *testing.T) {
		r := parallelRig(t, await.Options{})
		w := r.ready(tc.Claim(here, "data", tc.Set("spec.storageClassName", r.ns))).says(`StorageClass "` + r.ns + `" does not exist`)
		r.ready(tc.New("v1", "PersistentVolume", "", r.ns, tc.Set("spec", tc.Map{
			"storageClassName": r.ns, "capacity": tc.Map{"storage": "1Gi"}, "accessModes": []string{"ReadWriteOnce"}, "hostPath": tc.Map{"path": "/data"},
		}))).succeeds()
		r.write(tc.With(tc.Claim(here, "data", tc.Set("spec.storageClassName", r.ns)), tc.Label("nudge", "controller")))
		w.succeeds()
	})
}

func TestATokenSecretWaitsForItsToken(t *testing.T) {
	r := parallelRig(t, await.Options{})
	r.ready(tc.New("v1", "Secret", here, "token", tc.Set("type", "kubernetes.io/service-account-token"),
		tc.Annotate("kubernetes.io/service-account.name", "default"))).succeeds()
	for _, request := range r.proxy.Requests(faultproxy.Verb("list", "watch")) {
		assert.Contains(t, request.Query.Get("fieldSelector"), "metadata.name=", "other Secrets are not ours to see")
	}
}

func TestWaitForReplacesTheRule(t *testing.T) {
	r := parallelRig(t, await.Options{})
	waitFor, err := rules.ParseWaitFor("jsonpath={.data.phase}=done")
	require.NoError(t, err)
	written := r.write(tc.ConfigMap(here, "x", map[string]string{"phase": "new"}))
	w := r.start(t.Context(), r.Ready, await.Request{Object: written, WaitFor: waitFor}).says(`found "new"`)
	r.write(tc.ConfigMap(here, "x", map[string]string{"phase": "done"}))
	w.succeeds()
}

func TestDeletion(t *testing.T) {
	t.Parallel()
	hold := tc.Set("metadata.finalizers", []string{"example.test/hold"})
	t.Run("Deployment", func(t *testing.T) {
		r := parallelRig(t, await.Options{})
		live := r.ready(tc.Deployment(here, "web", tc.ImageReady, 2)).succeeds()
		r.gone(live).succeeds()
		assert.Nil(t, cluster.Get(t, live))
	})
	t.Run("finalizer", func(t *testing.T) {
		r := parallelRig(t, await.Options{})
		w := r.gone(r.write(tc.ConfigMap(here, "x", nil, hold))).says(`finalizer "example.test/hold"`)
		r.write(tc.ConfigMap(here, "x", nil))
		w.succeeds()
	})
	t.Run("Namespace", func(t *testing.T) {
		r := parallelRig(t, await.Options{})
		r.write(tc.ConfigMap(here, "x", nil, hold))
		r.gone(tc.New("v1", "Namespace", "", r.ns)).says("configmaps", "example.test/hold")
	})
	t.Run("gone with the response", func(t *testing.T) {
		r := parallelRig(t, await.Options{CheckAfter: forever})
		r.proxy.Tamper(faultproxy.Watches, faultproxy.Drop)
		written := r.write(tc.ConfigMap(here, "x", nil))
		r.remove(written, metav1.DeletePropagationBackground)
		r.start(t.Context(), r.Gone, await.Request{Object: written}).succeeds()
	})
}

func TestInterruptions(t *testing.T) {
	r := parallelRig(t, await.Options{})
	request := await.Request{Object: r.write(tc.Deployment(here, "web", tc.ImageUnpullable, 1))}

	ctx, cancel := context.WithCancel(t.Context())
	w := r.start(ctx, r.Ready, request).says("cannot pull image")
	cancel()
	w.fails("cancelled: 0/1 updated pods available\ncannot pull image", "of pod web-")
	require.ErrorIs(t, w.err, context.Canceled)

	ctx, cancel = context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	w = r.start(ctx, r.Ready, request)
	w.fails("timed out after")
	require.ErrorIs(t, w.err, context.DeadlineExceeded)

	w = r.start(t.Context(), r.Ready, request).says("0/1")
	r.Close()
	w.fails("cancelled")
}
