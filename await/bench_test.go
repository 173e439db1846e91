package await_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/transport"

	"github.com/readywatch/pulumi-kubernetes/await"
	fp "github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// Each of these is one measurement: run them with -benchtime 1x.

// directRig has no proxy, whose memory and time would be counted too. It counts its own requests.
func directRig(b *testing.B) (*rig, *atomic.Int64) {
	requests, config := &atomic.Int64{}, cluster.Config()
	config.Wrap(transport.WrapperFunc(func(next http.RoundTripper) http.RoundTripper {
		return fp.Next(func(req *http.Request) (*http.Response, error) {
			requests.Add(1)
			return next.RoundTrip(req)
		})
	}))
	return &rig{Waiter: newWaiter(b, config, await.Options{}), t: b, ns: cluster.Namespace(b)}, requests
}

// heldDeployments writes n Deployments of one held pod, each with an image of its own, and lets the cluster settle.
func (r *rig) heldDeployments(n int) (written []object) {
	for i := range n {
		written = append(written, cluster.Apply(r.t, tc.Deployment(r.ns, fmt.Sprint("app-", i), fmt.Sprint(tc.ImageHeld, "-", i), 1)))
	}
	for i, obj := range written {
		tc.Eventually(r.t, "its pod exists", func() bool {
			written[i] = cluster.Get(r.t, obj)
			return count(written[i], "replicas") == 1
		})
	}
	time.Sleep(2 * time.Second)
	return written
}

// awaitAll starts a wait on each object, and returns once they have all looked for causes.
func (r *rig) awaitAll(ctx context.Context, written []object) (waits []*running) {
	for _, obj := range written {
		waits = append(waits, r.start(ctx, r.Ready, await.Request{Object: obj}))
	}
	time.Sleep(5*time.Second + time.Duration(len(written))*60*time.Millisecond)
	return waits
}

func liveKiB() float64 {
	var stats runtime.MemStats
	for range 3 { // pools and stacks shrink a step at a time
		runtime.GC()
	}
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc+stats.StackInuse) / 1024
}

// BenchmarkWaits measures waits on Deployments: what they cost while idle, and
// how long after a bare watch they learn of readiness.
func BenchmarkWaits(b *testing.B) {
	for _, n := range []int{1, 50, 500} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			const window = 30 * time.Second
			r, requests := directRig(b)
			written := r.heldDeployments(n)
			before := liveKiB()
			waits := r.awaitAll(b.Context(), written)
			b.ReportMetric(liveKiB()-before, "KiB")
			requests.Store(0)
			time.Sleep(window)
			b.ReportMetric(float64(requests.Load())/window.Seconds(), "idle-requests/s")

			var completions []<-chan time.Time
			for _, obj := range written {
				completions = append(completions, completion(b, obj, 1))
			}
			r.release()
			var lags []time.Duration
			for i, w := range waits {
				w.succeeds()
				lags = append(lags, max(w.ended.Sub(<-completions[i]), 0))
			}
			reportLags(b, lags)
		})
	}
}

func reportLags(b *testing.B, lags []time.Duration) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(lags, 50).Seconds()*1000, "p50-ms")
	b.ReportMetric(percentile(lags, 99).Seconds()*1000, "p99-ms")
}

// BenchmarkLatency times 500 waits from before the request that makes each
// object ready is sent, so the server's write and its watch are included.
func BenchmarkLatency(b *testing.B) {
	r, _ := directRig(b)
	var written []object
	for i := range 500 {
		written = append(written, r.write(ingress(fmt.Sprint("web-", i))))
	}
	var lags []time.Duration
	for _, w := range r.awaitAll(b.Context(), written) {
		from := time.Now()
		r.setStatus(w.written, address)
		w.succeeds()
		lags = append(lags, w.ended.Sub(from))
	}
	reportLags(b, lags)
}

// BenchmarkNeighbours measures 50 slow waits among so many unrelated pods, ReplicaSets, Deployments and Secrets
// each, and a tenth as many CRDs.
func BenchmarkNeighbours(b *testing.B) {
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			r, _ := directRig(b)
			for i := range n {
				name := fmt.Sprint("neighbour-", i)
				for _, obj := range []object{
					tc.Pod(r.ns, name, tc.ImageReady, tc.Label("app", "other")), tc.Secret(r.ns, name, nil), tc.ReplicaSet(r.ns, name, tc.ImageReady, 0),
					tc.Deployment(r.ns, name+"-d", tc.ImageReady, 0, tc.Set("spec.paused", true)),
				} {
					_, err := cluster.For(obj).Create(b.Context(), obj, metav1.CreateOptions{})
					require.NoError(b, err)
				}
				if i%10 == 0 {
					cluster.Apply(b, tc.CRD(name+"."+r.ns+".example.test", "Widget", true))
				}
			}
			written := r.heldDeployments(50)
			before := liveKiB()
			r.awaitAll(b.Context(), written)
			b.ReportMetric(liveKiB()-before, "KiB")
			b.ReportMetric(0, "ns/op")
			runtime.KeepAlive(written)
		})
	}
}

// BenchmarkFaults times a wait from the moment that its object is ready and the fault, if it passes, is over.
func BenchmarkFaults(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		b.Run(name, func(b *testing.B) {
			b.ReportMetric(newRig(b, await.Options{}).endure(faults[name], 15*time.Second).Seconds(), "s")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkCauses times explanations from the write, so the cluster's own time to find the fault is included.
func BenchmarkCauses(b *testing.B) {
	var lags []time.Duration
	for _, c := range troubles() {
		lags = append(lags, newRig(b, await.Options{}).explains(c))
	}
	b.ReportMetric(percentile(lags, 50).Seconds(), "p50-s")
	b.ReportMetric(percentile(lags, 100).Seconds(), "worst-s")
	b.ReportMetric(0, "ns/op")
}
