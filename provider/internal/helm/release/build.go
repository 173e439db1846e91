package release

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
)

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
	if err != nil {
		return nil, err
	}
	last := k.history.last()
	switch {
	case last != nil && slices.ContainsFunc(last.Hooks, func(hook *releasev1.Hook) bool { return hook.Manifest == string(text) }):
		for _, info := range list {
			info.Source = hookSource
		}
	case k.uninstalls: // with no clients, Helm leaves it to Delete to check who owns each object
		_, obsolete, err := k.earlierObjects(list)
		return slices.Concat(obsolete.Filter(func(info *resource.Info) bool { return !kept(objectOf(info)) }), list), err
	default:
		err = k.giveClients(list)
	}
	return list, err
}

// locate keeps the last of two objects with one name, which is the one that an upgrade leaves in force.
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
	latest := make(map[identity]*resource.Info, len(list))
	for _, info := range list {
		latest[identityOf(info)] = info
	}
	return list.Filter(func(info *resource.Info) bool { return info.Name == "" || latest[identityOf(info)] == info }), unserved, nil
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

// earlierObjects returns each object as earlier revisions had it, and the objects that current lacks.
func (k *kubeClient) earlierObjects(current kube.ResourceList) (versions map[identity][]*unstructured.Unstructured, obsolete kube.ResourceList, _ error) {
	wanted := map[identity]bool{}
	for _, info := range current {
		wanted[identityOf(info)] = true
	}
	versions = map[identity][]*unstructured.Unstructured{}
	for _, text := range k.earlier {
		list, _, err := k.locate(text, false)
		if err != nil {
			return nil, nil, err
		}
		for _, info := range list {
			id := identityOf(info)
			if versions[id] == nil && !wanted[id] {
				obsolete = append(obsolete, info)
			}
			versions[id] = append(versions[id], objectOf(info))
		}
	}
	return versions, obsolete, nil
}
