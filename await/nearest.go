package await

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
)

// nearest describes the candidate that a selector was most likely meant for, if any resembles it.
func nearest(candidates []workload, namespace string, selector labels.Set) string {
	var best workload
	bestScore := 0
	for _, w := range candidates {
		if w.namespace = cmp.Or(w.namespace, namespace); w.namespace != namespace && !selects(selector, w.labels) {
			continue
		}
		if score := resemblance(selector, w.labels); score > bestScore || score == bestScore && w.String() < best.String() {
			best, bestScore = w, score
		}
	}
	switch {
	case bestScore == 0:
		return ""
	case best.namespace != namespace:
		return fmt.Sprintf("%s, which is in namespace %q", best, best.namespace)
	case selects(selector, best.labels):
		return fmt.Sprintf("%s, which matches but runs no pods", best)
	}
	return fmt.Sprintf("%s, with the labels %s", best, best.labels)
}

// resemblance scores labels against a selector. Equal values count most, then
// values that begin alike, then the right value under another key.
func resemblance(selector, set labels.Set) (score int) {
	const equal = 100 // more than a value's length
	for key, want := range selector {
		switch value, ok := set[key]; {
		case ok && value == want:
			score += equal
		case ok:
			score++
			for i := 0; i < min(len(value), len(want)) && value[i] == want[i]; i++ {
				score++
			}
		}
		for other, value := range set {
			if other != key && value == want {
				score += 2
			}
		}
	}
	return score
}
