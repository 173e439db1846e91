package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
)

const (
	// fieldManager is the name that Helm derives from the plugin's.
	fieldManager = "pulumi-resource-kubernetes"
	// parallelism bounds the requests that one release has in flight.
	parallelism = 8
	// discoveryLag is how long a kind may stay unlisted after its CRD is established.
	discoveryLag = 3 * time.Second
)

// kubeClient is what Helm's actions use to reach the cluster. Helm's own client
// gives up at the first outage, writes one object at a time, downloads OpenAPI
// documents, and leaves a custom resource's drift unrepaired.
type kubeClient struct {
	// Interface serves what the actions used here hardly need, such as hooks' logs.
	kube.Interface
	*operation

	// earlier holds, newest first, the manifests that may have left something in the cluster.
	earlier []string
	// resumes says that an earlier run was cut short, so that its hooks may still be there.
	resumes    bool
	uninstalls bool

	mu      sync.Mutex
	created kube.ResourceList
	// going is what the last Delete left to wait for.
	going kube.ResourceList
	// failure is why an uninstall must not go on.
	failure error
}

func (k *kubeClient) IsReachable() error { return nil } // the operation began by finding out

func (k *kubeClient) GetWaiter(strategy kube.WaitStrategy) (kube.Waiter, error) {
	return waiter{k, strategy == kube.HookOnlyStrategy}, nil
}

// Build locates a manifest's objects. Helm validates only what it is about to
// write; of other objects, those of a kind that is no longer served are left out.
func (k *kubeClient) Build(reader io.Reader, validate bool) (kube.ResourceList, error) {
	if k.call.Preview {
		return nil, nil // their kinds and names may be for earlier resources of this run to provide or give up
	}
	text, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	list, unserved, err := k.locate(string(text), validate)
	if err == nil && validate && len(unserved) > 0 {
		err = fmt.Errorf("cannot write %s: %w; if a CRD defines it, put that in the chart's crds/ or name its resource in dependsOn",
			object.Describe(unserved[0]), &cluster.UnknownKindError{Kind: unserved[0].GroupVersionKind()})
	}
	if err != nil || k.uninstalls { // without a client, Helm leaves it to Delete to check who owns an object
		return list, err
	}
	return list, k.giveClients(list)
}

func (k *kubeClient) locate(text string, patient bool) (list kube.ResourceList, unserved []*unstructured.Unstructured, _ error) {
	objects, err := k.documents.objects(text)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := k.step()
	defer cancel()
	for _, obj := range objects {
		k.Learn(obj)
		k.Objects.Declare(obj)
		var mapping cluster.Mapping
		err := cluster.Retry(ctx, func() (err error) {
			mapping, err = k.Cluster.Map(ctx, obj.GroupVersionKind())
			return err
		}, func(err error, elapsed time.Duration) bool {
			return patient && len(unserved) == 0 && cluster.IsUnknownKind(err) && elapsed < discoveryLag
		})
		switch {
		case cluster.IsUnknownKind(err):
			unserved = append(unserved, obj)
		case err != nil:
			return nil, nil, err
		default:
			list = append(list, k.infoOf(obj, mapping))
		}
	}
	return list, unserved, nil
}

// infoOf copies obj's metadata, which Helm adds to, and shares the rest.
func (k *kubeClient) infoOf(obj *unstructured.Unstructured, mapping cluster.Mapping) *resource.Info {
	own := &unstructured.Unstructured{Object: maps.Clone(obj.Object)}
	own.Object["metadata"] = runtime.DeepCopyJSONValue(obj.Object["metadata"])
	scope, namespace := meta.RESTScopeRoot, ""
	if mapping.Namespaced {
		scope, namespace = meta.RESTScopeNamespace, cmp.Or(obj.GetNamespace(), k.spec.Namespace)
	}
	own.SetNamespace(namespace)
	return &resource.Info{
		Mapping:   &meta.RESTMapping{Resource: mapping.Resource, GroupVersionKind: obj.GroupVersionKind(), Scope: scope},
		Namespace: namespace, Name: obj.GetName(), Object: own,
	}
}

// inOrder visits kinds in the order given, and the objects of a kind concurrently. It stops after a kind that fails.
func (k *kubeClient) inOrder(list kube.ResourceList, visit func(context.Context, *resource.Info) error) error {
	ctx, cancel := k.step()
	defer cancel()
	for len(list) > 0 {
		size := 1
		for size < len(list) && list[size].Mapping.GroupVersionKind.Kind == list[0].Mapping.GroupVersionKind.Kind {
			size++
		}
		failures := make([]error, size)
		var group errgroup.Group
		group.SetLimit(parallelism)
		for i, info := range list[:size] {
			group.Go(func() error {
				failures[i] = visit(ctx, info)
				return failures[i]
			})
		}
		if first := group.Wait(); first != nil && ctx.Err() != nil {
			return first
		} else if first != nil {
			return errors.Join(failures...)
		}
		list = list[size:]
	}
	return nil
}

func objectOf(info *resource.Info) *unstructured.Unstructured {
	return info.Object.(*unstructured.Unstructured)
}

func refOf(info *resource.Info) cluster.Ref {
	return cluster.Ref{Resource: info.Mapping.Resource, Namespace: info.Namespace, Name: info.Name}
}

func describe(info *resource.Info) string { return object.Describe(objectOf(info)) }

func isHook(info *resource.Info) bool {
	_, hook := objectOf(info).GetAnnotations()[releasev1.HookAnnotation]
	return hook
}

// identity is the same for all versions of an object.
type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func identityOf(info *resource.Info) identity {
	return identity{info.Mapping.GroupVersionKind.GroupKind(), info.Namespace, info.Name}
}
