package object

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Member is what a component knows of one of its objects. It stays out of the
// object's inputs, where it would show as a change to an existing stack.
type Member struct {
	// Group names the component.
	Group string
	// Shared marks one of a chart's crds/, which may exist already.
	Shared bool
}

type memberKey struct {
	kind schema.GroupKind
	id   string
}

func keyOf(obj *unstructured.Unstructured) memberKey {
	return memberKey{obj.GroupVersionKind().GroupKind(), id(obj)}
}

// Expect records that a component is about to register obj.
func (c *Client) Expect(obj *unstructured.Unstructured, member Member) {
	c.Declare(obj)
	c.members.Store(keyOf(obj), member)
	if c.waiter != nil {
		c.waiter.Expect(member.Group, obj)
	}
}

func (c *Client) member(obj *unstructured.Unstructured) Member {
	stored, _ := c.members.Load(keyOf(obj))
	member, _ := stored.(Member)
	return member
}
