package helm

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"text/template"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Configuration prepares Helm's actions for one operation in a namespace. They
// use the provider's connection alone, and their requests end with ctx. Its
// KubeClient is a *kube.Client. Capabilities is left unset, since installing a
// chart's CRDs changes them.
func (c *Client) Configuration(ctx context.Context, namespace string) (*action.Configuration, error) {
	config, err := c.restConfig(ctx)
	if err != nil {
		return nil, err
	}
	uncached, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(uncached)
	configuration := action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	getter := connection{config, cached, restmapper.NewDeferredDiscoveryRESTMapper(cached), namespace}
	if err := configuration.Init(getter, namespace, c.opts.HelmReleaseSettings.Driver); err != nil {
		return nil, err
	}
	configuration.KubeClient.(*kube.Client).Namespace = namespace
	configuration.CustomTemplateFuncs = template.FuncMap{"lookup": c.newLookups().function(ctx)}
	return configuration, nil
}

// restConfig is for libraries that build their own clients, and pass no context.
func (c *Client) restConfig(ctx context.Context) (*rest.Config, error) {
	if err := c.cluster.Reach(ctx); err != nil {
		return nil, err
	}
	link := c.cluster.Link()
	config := link.Config()
	// The scheme of a bare host follows from the TLS settings, which are the link's business.
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	config.Host, config.TLSClientConfig, config.Dial, config.Proxy = server.String(), rest.TLSClientConfig{}, nil, nil
	config.Transport = endingWith(ctx, link.HTTPClient().Transport)
	return config, nil
}

type roundTripper func(*http.Request) (*http.Response, error)

// RoundTrip implements [http.RoundTripper].
func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// endingWith ends each request when ctx or its own context does.
func endingWith(ctx context.Context, next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		joint, cancel := context.WithCancelCause(request.Context())
		unlink := context.AfterFunc(ctx, func() { cancel(ctx.Err()) })
		release := func() { unlink(); cancel(nil) }
		response, err := next.RoundTrip(request.WithContext(joint))
		if err != nil {
			release()
			return nil, err
		}
		response.Body = releasingBody{response.Body, release}
		return response, nil
	})
}

type releasingBody struct {
	io.ReadCloser
	release func()
}

func (b releasingBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

// connection is Helm's RESTClientGetter, with nothing ambient to fall back on.
type connection struct {
	config    *rest.Config
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.RESTMapper
	namespace string
}

func (c connection) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(c.config), nil }

func (c connection) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return c.discovery, nil
}

func (c connection) ToRESTMapper() (meta.RESTMapper, error) { return c.mapper, nil }

func (c connection) ToRawKubeConfigLoader() clientcmd.ClientConfig { return c }

func (c connection) ClientConfig() (*rest.Config, error) { return c.ToRESTConfig() }

func (c connection) Namespace() (string, bool, error) { return c.namespace, true, nil }

func (connection) RawConfig() (clientcmdapi.Config, error) { return *clientcmdapi.NewConfig(), nil }

func (connection) ConfigAccess() clientcmd.ConfigAccess { return &clientcmd.ClientConfigLoadingRules{} }
