package release

import (
	"net/http"
	"time"

	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/rest"

	"github.com/readywatch/pulumi-kubernetes/await/link"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
)

// giveClients lets Helm look whether an object that is new to the release belongs to someone else.
func (k *kubeClient) giveClients(list kube.ResourceList) error {
	base, err := k.config.RESTClientGetter.ToRESTConfig()
	if err != nil {
		return err
	}
	base.Wrap(func(next http.RoundTripper) http.RoundTripper { return patientTransport{k.operation, next} })
	clients := map[schema.GroupVersion]*rest.RESTClient{}
	for _, info := range list {
		version := info.Mapping.Resource.GroupVersion()
		if clients[version] == nil {
			config := rest.CopyConfig(base)
			config.ContentConfig = resource.UnstructuredPlusDefaultContentConfig()
			config.GroupVersion, config.APIPath = &version, "/apis"
			if version.Group == "" {
				config.APIPath = "/api"
			}
			if clients[version], err = rest.RESTClientFor(config); err != nil {
				return err
			}
		}
		info.Client = clients[version]
	}
	return nil
}

// patientTransport repeats a read through an outage.
type patientTransport struct {
	op   *operation
	next http.RoundTripper
}

func (t patientTransport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	err = cluster.Retry(t.op.ctx, func() (err error) {
		if response, err = t.next.RoundTrip(request); err != nil { //nolint:bodyclose // The caller closes the one that is returned.
			return err
		}
		busy := apierrors.NewGenericServerResponse(response.StatusCode, request.Method, schema.GroupResource{}, "", "", 0, false)
		if !link.Transient(busy) {
			return nil
		}
		_ = response.Body.Close()
		return busy
	}, t.op.outage)
	if err != nil {
		return nil, err
	}
	return response, nil
}

// outage says whether to repeat a request that Helm made, and so has no deadline.
func (op *operation) outage(err error, elapsed time.Duration) bool {
	return link.Transient(err) && elapsed < op.timeout()
}
