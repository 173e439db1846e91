package object

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/schema/kinds"
)

const managedByLabel = "app.kubernetes.io/managed-by"

// CheckRequest is a resource's inputs, as the program gave them.
type CheckRequest struct {
	Token Token
	// Inputs is completed in place. Old is empty for a new resource.
	Inputs, Old *unstructured.Unstructured
	// Autoname makes a name for an object that has none.
	Autoname func() (string, error)
}

// Check completes inputs and lists their faults. It asks the cluster only for
// the scope of a custom kind.
func (c *Client) Check(ctx context.Context, req CheckRequest) []string {
	inputs := req.Inputs
	req.Token.complete(inputs)
	c.takeNote(inputs)
	if failure := c.checkShape(req.Token, inputs); failure != "" {
		return []string{failure}
	}
	normalize(inputs)
	c.Declare(inputs)
	if err := c.assignName(req); err != nil {
		return []string{fmt.Sprintf("%s has no metadata.name: %v", Describe(inputs), err)}
	}
	oldLabel := value.At(req.Old.Object, "metadata", "labels", managedByLabel)
	if oldLabel == c.opts.ManagedByLabel || (len(req.Old.Object) == 0 && !c.opts.EnableServerSideApply) {
		setEntry(inputs, "labels", managedByLabel, c.opts.ManagedByLabel)
	}
	// A kubeconfig that does not load gives no namespace, and must not move objects.
	if namespace := cmp.Or(c.cluster.Namespace(), req.Old.GetNamespace()); namespace != "" && inputs.GetNamespace() == "" {
		if c.mayBeNamespaced(ctx, inputs.GroupVersionKind()) {
			inputs.SetNamespace(namespace)
		}
	}
	key := keyOf(inputs)
	if kind, builtin := kinds.Lookup(inputs.GroupVersionKind()); builtin && !kind.Namespaced {
		key.id = inputs.GetName()
	}
	c.checked.Store(key, true)
	if c.opts.RejectUnknownResources && !c.rendering() && !value.HasUnknown(inputs.Object) {
		ctx, cancel := context.WithTimeout(ctx, cluster.Patience)
		defer cancel()
		if err := c.tryCreate(ctx, inputs); cluster.IsMalformed(err) {
			return []string{fmt.Sprintf("%s: %v", Describe(inputs), explain(err, inputs))}
		}
	}
	return checkDirectives(ctx, inputs, req.Old)
}

// checkShape says why inputs cannot be an object at all, or returns "".
func (c *Client) checkShape(token Token, inputs *unstructured.Unstructured) string {
	if inputs.Object["metadata"] == nil {
		delete(inputs.Object, "metadata")
	}
	for _, key := range []string{"name", "generateName", "namespace"} {
		if given := value.At(inputs.Object, "metadata", key); given != nil && reflect.TypeOf(given).Kind() != reflect.String {
			return fmt.Sprintf("the metadata.%s of a %s is a string; put it in quotes", key, inputs.GetKind())
		}
	}
	_, isMap := inputs.Object["metadata"].(map[string]any)
	switch metadata := inputs.Object["metadata"]; {
	case token.isList():
		return fmt.Sprintf("a %s cannot be created; declare each of its items as a resource", inputs.GetKind())
	case inputs.GetKind() == "" || inputs.GroupVersionKind().Version == "":
		return "an object needs a kind, and an apiVersion such as example.com/v1"
	case metadata != nil && metadata != value.Unknown && !isMap:
		return fmt.Sprintf("the metadata of a %s is a map", inputs.GetKind())
	case token.patches(inputs) && !c.opts.EnableServerSideApply:
		return "a Patch resource needs server-side apply; set the provider's enableServerSideApply option"
	case token.patches(inputs) && !isNamed(inputs):
		return "a Patch resource needs the metadata.name of the object to patch"
	}
	return ""
}

func isNamed(obj *unstructured.Unstructured) bool {
	return obj.GetName() != "" || obj.Object["metadata"] == value.Unknown
}

func (c *Client) assignName(req CheckRequest) error {
	var name string
	switch {
	case isNamed(req.Inputs):
		return nil
	case directivesOf(req.Old).autonamed:
		name = req.Old.GetName()
	case req.Inputs.GetGenerateName() != "":
		if c.opts.EnableServerSideApply || c.rendering() {
			return errGenerateName
		}
		return nil
	case len(req.Old.Object) > 0:
		return nil // the lost name replaces the object, and the engine then checks it as new
	default:
		var err error
		if name, err = req.Autoname(); err != nil {
			return err
		}
	}
	req.Inputs.SetName(name)
	setEntry(req.Inputs, "annotations", autonamedAnnotation, "true")
	return nil
}

// checkDirectives only warns of an annotation that the stack already has, since
// a program that has been working must go on doing so.
func checkDirectives(ctx context.Context, inputs, old *unstructured.Unstructured) []string {
	var failures []string
	_, bad := parseDirectives(inputs)
	for _, directive := range bad {
		path := value.Path{"metadata", "annotations", directive.key}
		reason := fmt.Sprintf("%s has a malformed %s annotation: %v", Describe(inputs), directive.key, directive.err)
		if reflect.DeepEqual(value.At(old.Object, path...), value.At(inputs.Object, path...)) {
			report.Warnf(ctx, "%s. It is ignored.", reason)
		} else {
			failures = append(failures, reason)
		}
	}
	return failures
}
