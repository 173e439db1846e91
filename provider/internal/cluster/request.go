package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
)

// writeGrace lets a write that is in flight finish after its operation is
// cancelled, so that its result reaches state.
const writeGrace = 750 * time.Millisecond

// Ref locates an object. Namespace is empty for a cluster-scoped one.
type Ref struct {
	Resource        schema.GroupVersionResource
	Namespace, Name string
}

// WriteOptions modify a create or a patch. Unknown fields are always refused.
type WriteOptions struct {
	Manager string
	DryRun  bool
	// Force makes an apply take fields from other managers.
	Force bool
}

// Get reads an object. Like every request, it is retried through an outage until ctx ends.
func (c *Cluster) Get(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	return c.object(ctx, false, func() *rest.Request { return c.request(http.MethodGet, ref).Name(ref.Name) })
}

// Create posts an object. If a reply is lost, the retry finds that the object exists.
func (c *Cluster) Create(ctx context.Context, ref Ref, obj *unstructured.Unstructured, opts WriteOptions) (*unstructured.Unstructured, error) {
	body, err := json.Marshal(obj.Object)
	if err != nil {
		return nil, err
	}
	return c.object(ctx, !opts.DryRun, func() *rest.Request {
		return opts.onto(c.request(http.MethodPost, ref), "application/json").Body(body)
	})
}

// Apply sends an object by server-side apply.
func (c *Cluster) Apply(ctx context.Context, ref Ref, obj *unstructured.Unstructured, opts WriteOptions) (*unstructured.Unstructured, error) {
	body, err := json.Marshal(obj.Object)
	if err != nil {
		return nil, err
	}
	return c.Patch(ctx, ref, types.ApplyPatchType, body, opts)
}

// Patch sends a patch, which must be safe to send twice.
func (c *Cluster) Patch(ctx context.Context, ref Ref, kind types.PatchType, patch []byte, opts WriteOptions) (*unstructured.Unstructured, error) {
	return c.object(ctx, !opts.DryRun, func() *rest.Request {
		return opts.onto(c.request(http.MethodPatch, ref), string(kind)).Name(ref.Name).Body(patch)
	})
}

// Delete asks for an object's deletion. It returns the object if that has yet
// to go, and otherwise nil.
func (c *Cluster) Delete(ctx context.Context, ref Ref, policy metav1.DeletionPropagation) (*unstructured.Unstructured, error) {
	reply, err := c.object(ctx, true, func() *rest.Request {
		return c.request(http.MethodDelete, ref).Name(ref.Name).Param("propagationPolicy", string(policy))
	})
	if err != nil || reply.GetDeletionTimestamp() == nil {
		return nil, err
	}
	return reply, nil
}

func (o WriteOptions) onto(request *rest.Request, contentType string) *rest.Request {
	request.SetHeader("Content-Type", contentType).
		Param("fieldManager", o.Manager).
		Param("fieldValidation", metav1.FieldValidationStrict)
	if o.DryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	if o.Force {
		request.Param("force", "true")
	}
	return request
}

func (c *Cluster) request(method string, ref Ref) *rest.Request {
	return c.client.Verb(method).AbsPath(apiPath(ref.Resource.GroupVersion())).
		NamespaceIfScoped(ref.Namespace, ref.Namespace != "").Resource(ref.Resource.Resource)
}

func apiPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return "/api/" + gv.Version
	}
	return "/apis/" + gv.String()
}

func (c *Cluster) object(ctx context.Context, writes bool, build func() *rest.Request) (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{}
	if err := c.exchange(ctx, writes, build, &obj.Object); err != nil {
		return nil, err
	}
	return obj, nil
}

// exchange sends a request until the server judges it, and decodes the reply.
func (c *Cluster) exchange(ctx context.Context, writes bool, build func() *rest.Request, reply any) error {
	if err := c.Reach(ctx); err != nil {
		return err
	}
	return Retry(ctx, func() error {
		if err := ctx.Err(); err != nil {
			return err
		}
		attempt, cancel := c.attemptContext(ctx, writes)
		defer cancel()
		result := build().Do(attempt)
		if err := result.Error(); errors.Is(err, context.Canceled) && ctx.Err() != nil {
			return fmt.Errorf("%w with no reply from %s", ctx.Err(), c)
		} else if err != nil {
			return err
		}
		body, _ := result.Raw()
		if err := utiljson.Unmarshal(body, reply); err != nil {
			return fmt.Errorf("the reply from %s is not JSON: %w", c, err)
		}
		return nil
	}, outage)
}

func (c *Cluster) attemptContext(ctx context.Context, writes bool) (context.Context, context.CancelFunc) {
	attempt, cancel := context.WithCancel(context.WithoutCancel(ctx))
	grace := time.Duration(0)
	if writes {
		grace = writeGrace
	}
	unlink := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	release := func() { unlink(); cancel() }
	if c.requestTimeout == 0 {
		return attempt, release
	}
	attempt, expire := context.WithTimeout(attempt, c.requestTimeout)
	return attempt, func() { expire(); release() }
}
