package await

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/await/link"
	"github.com/readywatch/pulumi-kubernetes/await/watch"
)

// customKinds is what has been learnt of custom kinds.
type customKinds struct {
	// silent maps a group and resource to when its controller was found not to answer.
	silent sync.Map
	// schemas maps a group, version and resource to its *kindSchema.
	schemas sync.Map
}

type kindSchema struct {
	lock   chan struct{}
	status statusShape
}

// statusShape is what a kind's schema says of its status.
type statusShape int

const (
	unknownStatus statusShape = iota
	noStatus
	otherStatus // free-form, or with fields other than conditions
	withConditions
)

// objectSchema is the part of an OpenAPI schema that tells its [statusShape].
type objectSchema struct {
	Properties struct {
		Status *struct {
			Properties struct {
				Conditions *struct{} `json:"conditions"`
			} `json:"properties"`
		} `json:"status"`
	} `json:"properties"`
	FreeForm bool                      `json:"x-kubernetes-preserve-unknown-fields"`
	Kinds    []schema.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
}

func (s objectSchema) shape() statusShape {
	switch status := s.Properties.Status; {
	case status != nil && status.Properties.Conditions != nil:
		return withConditions
	case status != nil || s.FreeForm:
		return otherStatus
	}
	return noStatus
}

// definition is the part of a CustomResourceDefinition that holds its schemas.
type definition struct {
	Spec struct {
		Versions []struct {
			Name   string `json:"name"`
			Schema struct {
				Object objectSchema `json:"openAPIV3Schema"`
			} `json:"schema"`
		} `json:"versions"`
	} `json:"spec"`
}

// wrote learns from a CustomResourceDefinition, which saves reading it.
func (k *customKinds) wrote(obj *unstructured.Unstructured) {
	var crd definition
	if obj.GroupVersionKind().GroupKind() != (schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}) ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &crd) != nil {
		return
	}
	for _, version := range crd.Spec.Versions {
		resource := schema.ParseGroupResource(obj.GetName()).WithVersion(version.Name)
		k.schemas.Store(resource, &kindSchema{lock: make(chan struct{}, 1), status: version.Schema.Object.shape()})
	}
}

// statusOf reads the schema of req's kind, once. It fails only when ctx ends.
func (k *customKinds) statusOf(ctx context.Context, hub *watch.Hub, req Request) (statusShape, error) {
	entry, _ := k.schemas.LoadOrStore(req.Resource, &kindSchema{lock: make(chan struct{}, 1)})
	kind := entry.(*kindSchema) //nolint:forcetypeassert // Nothing else is stored.
	select {
	case kind.lock <- struct{}{}:
		defer func() { <-kind.lock }()
	case <-ctx.Done():
		return unknownStatus, ctx.Err()
	}
	for kind.status == unknownStatus {
		var err error
		if kind.status, err = readSchema(ctx, hub, req); err == nil || ctx.Err() == nil && !link.Transient(err) {
			break // if it is still unknown, to wait needlessly costs only the grace
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return unknownStatus, err
		}
	}
	return kind.status, nil
}

func readSchema(ctx context.Context, hub *watch.Hub, req Request) (statusShape, error) {
	body, err := hub.Get(ctx, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"+req.Resource.GroupResource().String())
	switch {
	case apierrors.IsNotFound(err):
		return otherStatus, nil // an aggregated API
	case apierrors.IsForbidden(err):
		return readPublishedSchema(ctx, hub, req)
	case err != nil:
		return unknownStatus, err
	}
	var crd definition
	if err := json.Unmarshal(body, &crd); err != nil {
		return unknownStatus, err
	}
	for _, version := range crd.Spec.Versions {
		if version.Name == req.Resource.Version {
			return version.Schema.Object.shape(), nil
		}
	}
	return unknownStatus, nil
}

// readPublishedSchema uses the OpenAPI document, which anyone may read, but which is larger and may lag.
func readPublishedSchema(ctx context.Context, hub *watch.Hub, req Request) (statusShape, error) {
	body, err := hub.Get(ctx, "/openapi/v3/apis/"+req.Resource.GroupVersion().String())
	if err != nil {
		return unknownStatus, err
	}
	var document struct {
		Components struct {
			Schemas map[string]objectSchema `json:"schemas"`
		} `json:"components"`
	}
	if err := json.Unmarshal(body, &document); err != nil {
		return unknownStatus, err
	}
	for _, s := range document.Components.Schemas {
		if slices.Contains(s.Kinds, req.Object.GroupVersionKind()) {
			return s.shape(), nil
		}
	}
	return unknownStatus, nil // not published yet
}
