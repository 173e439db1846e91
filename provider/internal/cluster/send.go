package cluster

import (
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
)

const metadataListOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"

// Write is a write that, as Helm's are, is not refused for an unknown field.
type Write struct {
	// Method is POST, PUT or PATCH.
	Method, ContentType string
	Body                []byte
	Manager             string
	// Quiet asks for no warning about unknown fields.
	Quiet  bool
	DryRun bool
	// MetadataOnly leaves the rest of the object out of the reply.
	MetadataOnly bool
}

// Send makes a write.
func (c *Cluster) Send(ctx context.Context, ref Ref, w Write) (*unstructured.Unstructured, error) {
	validation := metav1.FieldValidationWarn
	if w.Quiet {
		validation = metav1.FieldValidationIgnore
	}
	return c.object(ctx, !w.DryRun, func() *rest.Request {
		request := c.request(w.Method, ref).SetHeader("Content-Type", w.ContentType).Body(w.Body).
			Param("fieldManager", w.Manager).Param("fieldValidation", validation)
		if w.Method != http.MethodPost {
			request.Name(ref.Name)
		}
		if w.DryRun {
			request.Param("dryRun", metav1.DryRunAll)
		}
		if w.MetadataOnly {
			request.SetHeader("Accept", metadataOnly)
		}
		return request
	})
}

// Metadata reads an object without its content.
func (c *Cluster) Metadata(ctx context.Context, ref Ref) (metav1.PartialObjectMetadata, error) {
	var reply metav1.PartialObjectMetadata
	err := c.exchange(ctx, false, func() *rest.Request {
		return c.request(http.MethodGet, ref).Name(ref.Name).SetHeader("Accept", metadataOnly)
	}, &reply)
	return reply, err
}

// ListMetadata lists the objects of ref's kind and namespace that a label selector matches, without their content.
func (c *Cluster) ListMetadata(ctx context.Context, ref Ref, selector string) ([]metav1.PartialObjectMetadata, error) {
	var reply metav1.PartialObjectMetadataList
	err := c.exchange(ctx, false, func() *rest.Request {
		return c.request(http.MethodGet, ref).Param("labelSelector", selector).SetHeader("Accept", metadataListOnly)
	}, &reply)
	return reply.Items, err
}
