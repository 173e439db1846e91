package object

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// SharedKey is an input that says what [Member].Shared does, and that Check removes.
// The engine may give a component and its children different default providers,
// and [Client.Expect] reaches only its own process.
const SharedKey = "__shared"

func (c *Client) takeSharedKey(inputs *unstructured.Unstructured) {
	if inputs.Object[SharedKey] == true {
		member := c.member(inputs)
		member.Shared = true
		c.members.Store(keyOf(inputs), member)
	}
	delete(inputs.Object, SharedKey)
}
