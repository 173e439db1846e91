package object

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// This file serves objects that are no resources of their own, such as a Helm release's.

// ThreeWayPatch returns the patch that makes live agree with after, and removes what only before has.
func ThreeWayPatch(before, after, live *unstructured.Unstructured) (types.PatchType, []byte, error) {
	return threeWayPatch(before, after, live)
}

// Departures lists where live differs from what wanted spells out, judged without the server.
func Departures(wanted, live *unstructured.Unstructured) []value.Change {
	wanted = wanted.DeepCopy()
	normalize(wanted)
	return value.Changes(value.PruneMap(live.Object, wanted.Object), wanted.Object)
}

// Reword puts a failure in plain words, without the whole object that the server may quote.
func Reword(err error) error {
	return &worded{plainly.Replace(echoedObject.ReplaceAllString(err.Error(), "Invalid value")), err}
}

// ChangingGroups lists the API groups in which this run creates or updates a CRD.
func (c *Client) ChangingGroups() (groups []string) {
	for kind := range c.crds.changing.Range {
		groups = append(groups, kind.(schema.GroupKind).Group)
	}
	return groups
}
