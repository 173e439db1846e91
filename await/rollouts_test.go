package await_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/readywatch/pulumi-kubernetes/await"
	fp "github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

var (
	rollouts = flag.Int("rollouts", 40, "how many random rollouts to run")
	seed     = flag.Uint64("seed", 1, "the seed of the random rollouts and faults")
)

// TestRandomRollouts rolls workloads out side by side while events are dropped,
// delayed and repeated, and connections cut. New pods are held back for a while,
// so that a wait that believes the last generation's status ends too early.
func TestRandomRollouts(t *testing.T) {
	const lanes = 10
	r := parallelRig(t, await.Options{})
	r.misbehave(rand.New(rand.NewPCG(*seed, lanes)))

	var mu sync.Mutex
	var lags []time.Duration
	t.Run("lanes", func(t *testing.T) {
		for lane := range lanes {
			t.Run(fmt.Sprint(lane), func(t *testing.T) {
				t.Parallel()
				random, own := rand.New(rand.NewPCG(*seed, uint64(lane))), *r
				own.t = t
				for step := lane; step < *rollouts; step += lanes {
					lag := own.rollOut(random, lane, step)
					mu.Lock()
					lags = append(lags, lag)
					mu.Unlock()
				}
			})
		}
	})
	require.Len(t, lags, *rollouts)
	t.Logf("%d rollouts, none early and none stuck; from ready to returned: median %v, p99 %v, worst %v",
		len(lags), percentile(lags, 50), percentile(lags, 99), percentile(lags, 100))
}

func percentile(durations []time.Duration, p int) time.Duration {
	slices.Sort(durations)
	return durations[(len(durations)-1)*p/100].Round(10 * time.Microsecond)
}

// misbehave keeps the proxy misbehaving until the test ends.
func (r *rig) misbehave(random *rand.Rand) {
	var mu sync.Mutex
	roll := func(n int) int {
		mu.Lock()
		defer mu.Unlock()
		return random.IntN(n)
	}
	r.proxy.Tamper(fp.Watches, func(ctx context.Context, e fp.Event, deliver func()) {
		switch dice := roll(10); {
		case dice < 3:
		case dice < 4:
			fp.Lag(time.Duration(roll(300))*time.Millisecond)(ctx, e, deliver)
		case dice < 6:
			fp.Duplicate(ctx, e, deliver)
		default:
			deliver()
		}
	})
	r.proxy.Inject(fp.Watches.And(func(fp.Request) bool { return roll(5) == 0 }), fp.Expired)
	var cutter sync.WaitGroup
	r.t.Cleanup(cutter.Wait)
	cutter.Go(func() {
		for {
			select {
			case <-time.After(time.Duration(roll(4000)) * time.Millisecond):
				r.proxy.Cut()
			case <-r.t.Context().Done():
				return
			}
		}
	})
}

// rollOut gives a lane's workload a new image, and returns how long the wait outlasted the rollout.
func (r *rig) rollOut(random *rand.Rand, lane, step int) time.Duration {
	name, image, replicas := fmt.Sprint("lane-", lane), fmt.Sprint(tc.ImageHeld, "-", step), 1+random.IntN(3)
	var obj object
	switch lane % 5 {
	case 0:
		obj = tc.StatefulSet(here, name, image, replicas)
	case 1:
		obj, replicas = tc.DaemonSet(here, name, image), 1
	case 2:
		obj = tc.Deployment(here, name, image, replicas, tc.Set("spec.strategy.type", "Recreate"))
	default:
		obj = tc.Deployment(here, name, image, replicas)
	}
	w := r.ready(obj)
	complete := completion(r.t, w.written, int64(replicas))
	w.outlasts(time.Duration(random.IntN(1500)) * time.Millisecond)
	cluster.Node().Release(r.ns, image)
	w.succeeds()

	pods, err := cluster.Client().CoreV1().Pods(r.ns).List(r.t.Context(), metav1.ListOptions{LabelSelector: "app=" + name})
	require.NoError(r.t, err)
	live := slices.DeleteFunc(pods.Items, func(p corev1.Pod) bool { return p.DeletionTimestamp != nil })
	require.Len(r.t, live, replicas, "step %d", step)
	for _, pod := range live {
		require.Equal(r.t, image, pod.Spec.Containers[0].Image, "step %d", step)
		require.True(r.t, pod.Status.ContainerStatuses[0].Ready, "step %d", step)
	}
	return max(w.ended.Sub(<-complete), 0)
}

// completion tells when an undisturbed watch saw a workload's rollout complete.
func completion(t testing.TB, written object, replicas int64) <-chan time.Time {
	events, err := cluster.For(written).Watch(t.Context(), metav1.ListOptions{
		FieldSelector: "metadata.name=" + written.GetName(), ResourceVersion: written.GetResourceVersion(),
	})
	require.NoError(t, err)
	counts := []string{"replicas", "updatedReplicas", "availableReplicas"}
	if written.GetKind() == "DaemonSet" {
		counts = []string{"updatedNumberScheduled", "numberAvailable"}
	}
	seen := make(chan time.Time, 1)
	go func() {
		defer events.Stop()
		for event := range events.ResultChan() {
			if event.Type != watch.Modified {
				continue
			}
			obj := event.Object.(object)
			if count(obj, "observedGeneration") >= written.GetGeneration() &&
				!slices.ContainsFunc(counts, func(field string) bool { return count(obj, field) != replicas }) {
				break
			}
		}
		seen <- time.Now()
	}()
	return seen
}
