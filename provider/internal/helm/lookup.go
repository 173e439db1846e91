package helm

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/readywatch/pulumi-kubernetes/await/link"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
)

// lookups answers the lookup function of templates. It asks each question once,
// so that every template, and every render that shares it, sees the same cluster.
type lookups struct {
	client  *Client
	answers memo[map[string]any]
}

func (c *Client) newLookups() *lookups { return &lookups{client: c} }

func (l *lookups) function(ctx context.Context) func(apiVersion, kind, namespace, name string) (map[string]any, error) {
	return func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		found, err := l.answers.do(ctx, [...]string{apiVersion, kind, namespace, name}, func() (map[string]any, error) {
			found, err := l.client.lookup(ctx, schema.FromAPIVersionAndKind(apiVersion, kind), namespace, name)
			if apierrors.IsNotFound(err) || cluster.IsUnknownKind(err) {
				return map[string]any{}, nil
			}
			return found, err
		})
		// Templates can change what they are given.
		return runtime.DeepCopyJSON(found), err
	}
}

// lookup reads an object, or without a name lists them.
func (c *Client) lookup(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (map[string]any, error) {
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	mapping, err := c.cluster.Map(ctx, gvk)
	if err != nil {
		return nil, err
	}
	if !mapping.Namespaced {
		namespace = ""
	}
	var found runtime.Unstructured
	if name != "" {
		found, err = c.cluster.Get(ctx, cluster.Ref{Resource: mapping.Resource, Namespace: namespace, Name: name})
	} else {
		found, err = c.list(ctx, mapping.Resource, namespace)
	}
	if err != nil {
		return nil, err
	}
	return found.UnstructuredContent(), nil
}

func (c *Client) list(ctx context.Context, resource schema.GroupVersionResource, namespace string) (list *unstructured.UnstructuredList, err error) {
	client, err := dynamic.NewForConfigAndClient(c.cluster.Link().Config(), c.cluster.Link().HTTPClient())
	if err != nil {
		return nil, err
	}
	err = throughOutages(ctx, func() error {
		list, err = client.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		return err
	})
	return list, err
}

// withTimeout bounds work for a component or a function, which have no timeout of their own.
func (c *Client) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, time.Duration(c.opts.DefaultTimeoutSeconds)*time.Second)
}

func throughOutages(ctx context.Context, attempt func() error) error {
	return cluster.Retry(ctx, attempt, func(err error, _ time.Duration) bool { return link.Transient(err) })
}
