package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/readywatch/pulumi-kubernetes/schema/kinds"
)

// UnknownKindError means that the cluster does not serve a kind.
type UnknownKindError struct{ Kind schema.GroupVersionKind }

func (e *UnknownKindError) Error() string {
	return fmt.Sprintf("the cluster does not serve %s in %s", e.Kind.Kind, e.Kind.GroupVersion())
}

// IsUnknownKind reports whether err is an [UnknownKindError].
func IsUnknownKind(err error) bool {
	_, ok := errors.AsType[*UnknownKindError](err)
	return ok
}

// Mapping says where a kind is served.
type Mapping struct {
	Resource   schema.GroupVersionResource
	Namespaced bool
}

// discovery caches one API group version at a time. The full list grows with
// the cluster's CRDs, and fails when any aggregated API is broken.
type discovery struct {
	mappings sync.Map // schema.GroupVersionKind to Mapping
	versions sync.Map // schema.GroupVersion to *groupVersion
}

type groupVersion struct {
	turn  chan struct{} // held while asking
	asked time.Time
}

// Map finds a kind: a built-in one in a table, any other by asking the server.
func (c *Cluster) Map(ctx context.Context, gvk schema.GroupVersionKind) (Mapping, error) {
	if kind, ok := kinds.Lookup(gvk); ok {
		return Mapping{gvk.GroupVersion().WithResource(kind.Resource), kind.Namespaced}, nil
	}
	mapping, ok := c.discovery.mappings.Load(gvk)
	if !ok && couldBeServed(gvk) {
		if err := c.discover(ctx, gvk); err != nil {
			return Mapping{}, err
		}
		mapping, ok = c.discovery.mappings.Load(gvk)
	}
	if !ok {
		return Mapping{}, &UnknownKindError{gvk}
	}
	return mapping.(Mapping), nil
}

// couldBeServed also keeps an apiVersion from steering the request's path.
func couldBeServed(gvk schema.GroupVersionKind) bool {
	return len(validation.IsDNS1123Label(gvk.Version)) == 0 &&
		(gvk.Group == "" || len(validation.IsDNS1123Subdomain(gvk.Group)) == 0)
}

// discover asks for gvk's group version, unless a request that began after this
// call did has already been answered.
func (c *Cluster) discover(ctx context.Context, gvk schema.GroupVersionKind) error {
	called, gv := time.Now(), gvk.GroupVersion()
	entry, _ := c.discovery.versions.LoadOrStore(gv, &groupVersion{turn: make(chan struct{}, 1)})
	version := entry.(*groupVersion)
	select {
	case version.turn <- struct{}{}:
		defer func() { <-version.turn }()
	case <-ctx.Done():
		return fmt.Errorf("listing the kinds of %s: %w", gv, ctx.Err())
	}
	if _, found := c.discovery.mappings.Load(gvk); found || version.asked.After(called) {
		return nil
	}
	asked := time.Now()
	var list metav1.APIResourceList
	err := c.exchange(ctx, false, func() *rest.Request { return c.client.Get().AbsPath(apiPath(gv)) }, &list)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	version.asked = asked
	for _, resource := range list.APIResources {
		if !strings.Contains(resource.Name, "/") {
			c.discovery.mappings.Store(gv.WithKind(resource.Kind), Mapping{gv.WithResource(resource.Name), resource.Namespaced})
		}
	}
	return nil
}
