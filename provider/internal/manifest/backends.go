package manifest

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// backends finds the workloads behind Services without trying every pair.
type backends struct {
	in      *inference
	byLabel map[podLabel][]*workload
	sets    map[selection]*backendSet
}

type (
	podLabel  struct{ namespace, key, value string }
	selection struct{ namespace, selector string }
)

type backendSet struct {
	workloads []*workload
	vertex    int // in the hints, follows them all
}

func newBackends(in *inference) *backends {
	b := &backends{in: in, byLabel: map[podLabel][]*workload{}, sets: map[selection]*backendSet{}}
	for _, w := range in.workloads {
		if w.kind == jobKind || w.kind == cronJobKind {
			continue // charts give them the application's labels, but they serve nothing
		}
		for key, value := range w.pod.Labels {
			label := podLabel{w.namespace, key, value}
			b.byLabel[label] = append(b.byLabel[label], w)
		}
	}
	return b
}

// of returns the workloads that a Service selects. The Service may be nil.
func (b *backends) of(service *sibling) []*workload {
	if service == nil {
		return nil
	}
	return b.set(service).workloads
}

func (b *backends) set(service *sibling) *backendSet {
	selector := labels.Set(read[corev1.ServiceSpec](service, "spec").Selector)
	key := selection{service.namespace, selector.String()}
	if b.sets[key] != nil {
		return b.sets[key]
	}
	set, matcher := &backendSet{vertex: b.in.newVertex()}, labels.ValidatedSetSelector(selector)
	for _, w := range b.candidates(service.namespace, selector) {
		if matcher.Matches(labels.Set(w.pod.Labels)) {
			set.workloads = append(set.workloads, w)
			b.in.hint(set.vertex, w.index)
		}
	}
	b.sets[key] = set
	return set
}

// candidates returns the workloads that have the selector's rarest label.
func (b *backends) candidates(namespace string, selector labels.Set) (fewest []*workload) {
	for key, value := range selector {
		having := b.byLabel[podLabel{namespace, key, value}]
		if len(having) == 0 {
			return nil
		}
		if fewest == nil || len(having) < len(fewest) {
			fewest = having
		}
	}
	return fewest
}
