package object

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// crdLedger holds what this run knows of custom kinds ahead of the server.
type crdLedger struct {
	scopes   sync.Map // schema.GroupKind to whether it is namespaced
	changing sync.Map // schema.GroupKind whose definition this run creates or updates
	missed   sync.Map // schema.GroupVersionKind to when a Check last failed to learn its scope
}

func definedKind(crd *unstructured.Unstructured) schema.GroupKind {
	group, _ := value.At(crd.Object, "spec", "group").(string)
	kind, _ := value.At(crd.Object, "spec", "names", "kind").(string)
	return schema.GroupKind{Group: group, Kind: kind}
}

// Declare learns the scope of the kind that obj defines, if it is a CRD.
func (c *Client) Declare(obj *unstructured.Unstructured) {
	if isCRD(obj) {
		c.crds.scopes.Store(definedKind(obj), value.At(obj.Object, "spec", "scope") != "Cluster")
	}
}

// Changing records that this run writes obj. If that is a CRD, the schema that
// the server has now says nothing about the instances to come.
func (c *Client) Changing(obj *unstructured.Unstructured) {
	if isCRD(obj) {
		c.crds.changing.Store(definedKind(obj), true)
	}
}

// ChangingGroups lists the API groups in which this run creates or updates a CRD.
func (c *Client) ChangingGroups() (groups []string) {
	for kind := range c.crds.changing.Range {
		groups = append(groups, kind.(schema.GroupKind).Group)
	}
	return groups
}

func (l *crdLedger) isChanging(instance *unstructured.Unstructured) bool {
	_, ok := l.changing.Load(instance.GroupVersionKind().GroupKind())
	return ok
}

// Scope says whether a kind is namespaced, by the built-in table, the CRDs of
// this run or the server.
func (c *Client) Scope(ctx context.Context, gvk schema.GroupVersionKind) (namespaced, known bool) {
	if scope, ok := c.crds.scopes.Load(gvk.GroupKind()); ok {
		return scope.(bool), true
	}
	ctx, cancel := context.WithTimeout(ctx, cluster.Patience)
	defer cancel()
	mapping, err := c.cluster.Map(ctx, gvk)
	return mapping.Namespaced, err == nil
}

// mayBeNamespaced reports whether a kind is not known to be cluster-scoped. The
// server's lack of a kind is believed for a moment, since Checks come one at a
// time and in hundreds. A namespace too many is harmless: writes and diffs drop it.
func (c *Client) mayBeNamespaced(ctx context.Context, gvk schema.GroupVersionKind) bool {
	const moment = 2 * time.Second
	_, declared := c.crds.scopes.Load(gvk.GroupKind())
	if at, ok := c.crds.missed.Load(gvk); ok && !declared && time.Since(at.(time.Time)) < moment {
		return true
	}
	namespaced, known := c.Scope(ctx, gvk)
	if !known {
		c.crds.missed.Store(gvk, time.Now())
	}
	return namespaced || !known
}
