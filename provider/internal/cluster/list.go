package cluster

import (
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// Names is one page of a collection.
type Names struct {
	metav1.ListMeta `json:"metadata"`
	Items           []struct {
		Metadata struct {
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
		} `json:"metadata"`
	} `json:"items"`
}

// ListNames reads a page of the collection at ref, across namespaces if it has
// none. The server is asked for metadata alone, so no Secret's data is sent.
func (c *Cluster) ListNames(ctx context.Context, ref Ref, opts metav1.ListOptions) (*Names, error) {
	var page Names
	err := c.exchange(ctx, false, func() *rest.Request {
		return c.request(http.MethodGet, ref).SetHeader("Accept", metadataListOnly).
			SpecificallyVersionedParams(&opts, metav1.ParameterCodec, metav1.SchemeGroupVersion)
	}, &page)
	return &page, err
}
