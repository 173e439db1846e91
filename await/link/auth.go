package link

import (
	"context"
	"net/http"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// Authenticate runs the credential plugin now, if there is one and its
// credential is not current. It lets a caller tell a slow login from a slow server.
func (l *Link) Authenticate(ctx context.Context) error {
	if l.plugin == nil {
		return nil
	}
	_, err := l.plugin.credential(ctx)
	return err
}

// takeOverCredentials replaces the sources in config that expire with ones that
// renew as soon as the server refuses them.
func (l *Link) takeOverCredentials(config *rest.Config) error {
	// As in kubectl, a credential that is spelled out beats a plugin.
	spelledOut := config.BearerToken != "" || config.BearerTokenFile != "" || config.Username != "" ||
		config.CertFile != "" || len(config.CertData) > 0
	if config.ExecProvider != nil && !spelledOut {
		plugin, err := newCredentialPlugin(config, l.dialer.CloseAll)
		if err != nil {
			return err
		}
		l.plugin = plugin
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return pluginAuth{plugin, next} })
	}
	config.ExecProvider = nil

	if config.BearerTokenFile != "" {
		config.Wrap(transport.ResettableTokenSourceWrapTransport(transport.NewCachedFileTokenSource(config.BearerTokenFile)))
		config.BearerToken, config.BearerTokenFile = "", ""
	}
	return nil
}

// pluginAuth presents a credential plugin's token, and drops one that is refused.
type pluginAuth struct {
	plugin *credentialPlugin
	next   http.RoundTripper
}

func (a pluginAuth) RoundTrip(req *http.Request) (*http.Response, error) {
	cred, err := a.plugin.credential(req.Context())
	if err != nil {
		return nil, err
	}
	if cred.token != "" {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+cred.token)
	}
	resp, err := a.next.RoundTrip(req)
	if err == nil && resp.StatusCode == http.StatusUnauthorized {
		cred.refused.Store(true)
	}
	return resp, err
}

// retryUnauthorized sends a request once more after a 401, which the layers
// below have answered by dropping their credential. The server acts on nothing
// that it refuses, so this is safe for writes.
type retryUnauthorized struct{ next http.RoundTripper }

func (r retryUnauthorized) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := r.next.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusUnauthorized || (req.Body != nil && req.GetBody == nil) {
		return resp, err
	}
	_ = resp.Body.Close()
	again := req.Clone(req.Context())
	if req.Body != nil {
		if again.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	return r.next.RoundTrip(again)
}
