package cluster

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

const metadataOnly = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"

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

// Delete asks for the deletion of the object that is at ref now. It returns the
// object if that has yet to go, and otherwise nil.
func (c *Cluster) Delete(ctx context.Context, ref Ref, policy metav1.DeletionPropagation) (*unstructured.Unstructured, error) {
	// The UID keeps a retry from deleting a namesake that someone has made since.
	// A stored one will not do: restoring a cluster from backup changes them all.
	current, err := c.Metadata(ctx, ref)
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(metav1.DeleteOptions{PropagationPolicy: &policy, Preconditions: metav1.NewUIDPreconditions(string(current.UID))})
	if err != nil {
		return nil, err
	}
	reply, err := c.object(ctx, true, func() *rest.Request {
		return c.request(http.MethodDelete, ref).Name(ref.Name).SetHeader("Content-Type", "application/json").Body(body)
	})
	if apierrors.IsConflict(err) && strings.Contains(err.Error(), string(current.UID)) {
		return nil, nil
	}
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
