package release

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
	discoveryLag = 5 * time.Second
	hookSource   = "hook"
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
		if group.SetLimit(parallelism); len(ofKinds(list[:1], definitionKind)) > 0 {
			group.SetLimit(1) // each can be a megabyte, which the client and the server copy several times
		}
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

func isHook(info *resource.Info) bool { return info.Source == hookSource }

// identity is the same for all versions of an object.
type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func identityOf(info *resource.Info) identity {
	return identity{info.Mapping.GroupVersionKind.GroupKind(), info.Namespace, info.Name}
}
