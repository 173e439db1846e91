package await

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/await/link"
	"github.com/readywatch/pulumi-kubernetes/await/rules"
	"github.com/readywatch/pulumi-kubernetes/await/watch"
)

// custom bounds the wait for a controller that may not exist.
func (r *readiness) custom(verdict rules.Verdict) rules.Verdict {
	kind := r.req.Resource.GroupResource()
	if verdict.Needs != rules.Controller {
		r.customs.silent.Delete(kind)
		return r.yielding(verdict)
	}
	advice := "so it was not awaited. If its controller is only slow, annotate it with pulumi.com/waitFor."
	// Objects that were already waiting when the kind fell silent may yet be answered.
	if since, ok := r.customs.silent.Load(kind); ok && r.started.After(since.(time.Time)) { //nolint:forcetypeassert // Stored below.
		return passWith(fmt.Sprintf("no controller answered an earlier %s, %s", r.req.Object.GetKind(), advice))
	}
	if end := r.started.Add(r.options.ControllerGrace); r.reached(end) && r.confirmed(end) {
		// The confirmation may have brought an answer that this pass has not seen.
		if rules.Judge(r.snapshot()).Needs == rules.Controller {
			r.customs.silent.LoadOrStore(kind, time.Now())
			return passWith(fmt.Sprintf("no controller answered within %s, %s", r.options.ControllerGrace, advice))
		}
	}
	return verdict
}

// customKinds is what has been learnt of custom kinds.
type customKinds struct {
	// silent maps a group and resource to when its controller was found not to answer.
	silent sync.Map
	// schemas maps a group, version and resource to its *kindSchema.
	schemas sync.Map
}

type kindSchema struct {
	lock              chan struct{}
	known, conditions bool
}

// statusSchema is the part of an OpenAPI schema that declares status.conditions.
type statusSchema struct {
	Properties struct {
		Status struct {
			Properties struct {
				Conditions *struct{} `json:"conditions"`
			} `json:"properties"`
		} `json:"status"`
	} `json:"properties"`
	Kinds []schema.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
}

func (s statusSchema) hasConditions() bool { return s.Properties.Status.Properties.Conditions != nil }

// wrote learns from a CustomResourceDefinition, which saves reading it.
func (k *customKinds) wrote(obj *unstructured.Unstructured) {
	if obj.GroupVersionKind().GroupKind() != (schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}) {
		return
	}
	for version, conditions := range versionsOf(obj.Object) {
		resource := schema.ParseGroupResource(obj.GetName()).WithVersion(version)
		k.schemas.Store(resource, &kindSchema{lock: make(chan struct{}, 1), known: true, conditions: conditions})
	}
}

// versionsOf says for each version of a definition whether it declares conditions.
func versionsOf(definition map[string]any) map[string]bool {
	list, _, _ := unstructured.NestedFieldNoCopy(definition, "spec", "versions")
	versions, _ := list.([]any)
	declares := map[string]bool{}
	for _, item := range versions {
		version, _ := item.(map[string]any)
		name, _ := version["name"].(string)
		_, declares[name], _ = unstructured.NestedFieldNoCopy(version, "schema", "openAPIV3Schema", "properties", "status", "properties", "conditions")
	}
	return declares
}

// haveConditions reports whether the schema of req's kind declares
// status.conditions. It fails only when ctx ends.
func (k *customKinds) haveConditions(ctx context.Context, hub *watch.Hub, req Request) (bool, error) {
	entry, _ := k.schemas.LoadOrStore(req.Resource, &kindSchema{lock: make(chan struct{}, 1)})
	kind := entry.(*kindSchema) //nolint:forcetypeassert // Nothing else is stored.
	select {
	case kind.lock <- struct{}{}:
		defer func() { <-kind.lock }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	for !kind.known {
		conditions, err := readSchema(ctx, hub, req)
		if err == nil {
			kind.known, kind.conditions = true, conditions
			break
		}
		if ctx.Err() == nil && !link.Transient(err) {
			return true, nil // to wait needlessly costs only the grace
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return false, err
		}
	}
	return kind.conditions, nil
}

func readSchema(ctx context.Context, hub *watch.Hub, req Request) (conditions bool, _ error) {
	body, err := hub.Get(ctx, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"+req.Resource.GroupResource().String())
	switch {
	case apierrors.IsNotFound(err):
		return false, nil // an aggregated API
	case apierrors.IsForbidden(err):
		return readPublishedSchema(ctx, hub, req)
	case err != nil:
		return false, err
	}
	var definition map[string]any
	err = json.Unmarshal(body, &definition)
	return versionsOf(definition)[req.Resource.Version], err
}

// readPublishedSchema uses the OpenAPI document, which anyone may read, but which is larger and may lag.
func readPublishedSchema(ctx context.Context, hub *watch.Hub, req Request) (conditions bool, _ error) {
	body, err := hub.Get(ctx, "/openapi/v3/apis/"+req.Resource.GroupVersion().String())
	if err != nil {
		return false, err
	}
	var document struct {
		Components struct {
			Schemas map[string]statusSchema `json:"schemas"`
		} `json:"components"`
	}
	if err := json.Unmarshal(body, &document); err != nil {
		return false, err
	}
	for _, s := range document.Components.Schemas {
		if slices.Contains(s.Kinds, req.Object.GroupVersionKind()) {
			return s.hasConditions(), nil
		}
	}
	return false, fmt.Errorf("the schema of %s is not published yet", req.Object.GetKind())
}
