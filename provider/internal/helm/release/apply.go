package release

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// Create posts objects, and leaves the server's replies in their place.
func (k *kubeClient) Create(list kube.ResourceList, _ ...kube.ClientCreateOption) (*kube.Result, error) {
	if k.failure != nil {
		return nil, k.failure // post-delete hooks must not run while the objects are there
	}
	return &kube.Result{}, k.inOrder(list, k.create)
}

func (k *kubeClient) create(ctx context.Context, info *resource.Info) error {
	obj := objectOf(info)
	if info.Name == "" && obj.GetGenerateName() != "" {
		info.Name = object.GenerateName(obj)
		obj.SetName(info.Name)
	}
	// Before there is a revision, Helm writes only crds/ and the namespace, which may exist.
	shared := k.history.own == 0 && !k.uninstalls
	var live *unstructured.Unstructured
	err := cluster.Retry(ctx, func() (err error) {
		live, err = k.send(ctx, info, http.MethodPost, obj)
		if apierrors.IsAlreadyExists(err) && !object.Premature(err) && (shared || cluster.MayBeOurs(err) || (isHook(info) && (k.resumes || k.uninstalls))) {
			live, err = k.Cluster.Get(ctx, refOf(info))
		}
		return err
	}, passes)
	if err != nil {
		return fmt.Errorf("cannot create %s: %w", describe(info), err)
	}
	if !shared && !isHook(info) {
		k.mu.Lock()
		k.created = append(k.created, info)
		k.mu.Unlock()
	}
	k.wrote(info, live)
	return nil
}

func passes(err error, elapsed time.Duration) bool {
	return (apierrors.IsConflict(err) || object.Premature(err)) && elapsed < cluster.Patience
}

// Update brings the cluster from what earlier revisions left to targets. Unlike
// Helm's, it also takes back the objects and fields that a failed revision added.
func (k *kubeClient) Update(_, targets kube.ResourceList, _ ...kube.ClientUpdateOption) (*kube.Result, error) {
	result := &kube.Result{}
	versions, obsolete, err := k.earlierObjects(targets)
	if err == nil {
		err = k.inOrder(targets, func(ctx context.Context, info *resource.Info) error {
			return k.update(ctx, info, versions[identityOf(info)])
		})
	}
	if err == nil {
		_, err = k.removeAll(obsolete)
	}
	if err == nil && k.spec.RecreatePods {
		err = k.inOrder(targets.Difference(k.created), k.recreatePods)
	}
	return result, err
}

func (k *kubeClient) update(ctx context.Context, info *resource.Info, earlier []*unstructured.Unstructured) error {
	if info.Name == "" {
		return k.create(ctx, info)
	}
	if len(earlier) == 0 {
		earlier = append(earlier, objectOf(info))
	}
	var live *unstructured.Unstructured
	err := cluster.Retry(ctx, func() (err error) {
		if live, err = k.Cluster.Get(ctx, refOf(info)); err != nil {
			return err
		}
		if k.spec.ForceUpdate {
			objectOf(info).SetResourceVersion(live.GetResourceVersion())
			live, err = k.send(ctx, info, http.MethodPut, objectOf(info))
			return err
		}
		for i := 0; i < len(earlier) && err == nil; i++ {
			live, err = k.patch(ctx, info, earlier[i], live)
		}
		return err
	}, passes)
	if apierrors.IsNotFound(err) {
		objectOf(info).SetResourceVersion("")
		return k.create(ctx, info)
	}
	if err != nil {
		return fmt.Errorf("cannot update %s: %w", describe(info), err)
	}
	k.wrote(info, live)
	return nil
}

func (k *kubeClient) patch(ctx context.Context, info *resource.Info, before, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	kind, patch, err := patchFor(before, objectOf(info), live)
	if patch == nil {
		return live, err
	}
	return k.Cluster.Send(about(ctx, info), refOf(info), k.write(http.MethodPatch, string(kind), patch))
}

func (k *kubeClient) send(ctx context.Context, info *resource.Info, method string, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	body, err := json.Marshal(obj.Object)
	if err != nil {
		return nil, err
	}
	return k.Cluster.Send(about(ctx, info), refOf(info), k.write(method, runtime.ContentTypeJSON, body))
}

func (k *kubeClient) write(method, contentType string, body []byte) cluster.Write {
	return cluster.Write{Method: method, ContentType: contentType, Body: body, Manager: fieldManager, Quiet: k.spec.DisableOpenapiValidation}
}

func (k *kubeClient) wrote(info *resource.Info, live *unstructured.Unstructured) {
	k.Waiter.Wrote(live)
	info.Object = slim(live)
}

// slim drops from a reply the large parts that no wait looks at, since a release holds all its replies at once.
func slim(live *unstructured.Unstructured) *unstructured.Unstructured {
	live.SetManagedFields(nil)
	if live.GroupVersionKind().GroupKind().String() == definitionKind {
		versions, _ := value.At(live.Object, "spec", "versions").([]any)
		for _, version := range versions {
			fields, _ := version.(map[string]any)
			delete(fields, "schema")
		}
	}
	return live
}

// about makes the server's warnings, such as of an unknown field, name their object.
func about(ctx context.Context, info *resource.Info) context.Context {
	return report.To(ctx, naming{ctx, describe(info)})
}

type naming struct {
	outer context.Context
	name  string
}

func (n naming) Status(message string) { report.Statusf(n.outer, "%s: %s", n.name, message) }
func (n naming) Warn(message string)   { report.Warnf(n.outer, "%s: %s", n.name, message) }
func (n naming) Info(message string)   { report.Infof(n.outer, "%s", message) }
func (n naming) Waiting()              { report.Waiting(n.outer) }
