package helm

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"
)

const (
	connectTimeout = 10 * time.Second
	// A download may take any time, as long as bytes keep coming.
	silenceLimit = 30 * time.Second
	maxRedirects = 10
	// Some repositories admit only clients that call themselves Helm.
	userAgent = "Helm/4 (Readywatch)"
)

// webClient reaches repositories and registries.
type webClient struct {
	*http.Client
	pool *http.Transport
}

func newWebClient(r Repository, insecure bool) (webClient, error) {
	config, err := tlsConfig(r, insecure)
	if err != nil {
		return webClient{}, err
	}
	pool := &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dial, TLSClientConfig: config}
	policy := &retry.GenericPolicy{Retryable: isBusy, Backoff: retry.DefaultBackoff, MaxWait: 3 * time.Second, MaxRetry: 3}
	patient := &retry.Transport{Base: pool, Policy: func() retry.Policy { return policy }}
	return webClient{&http.Client{Transport: patient, CheckRedirect: checkRedirect}, pool}, nil
}

func (w webClient) close() { w.pool.CloseIdleConnections() }

func tlsConfig(r Repository, insecure bool) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: insecure}
	if len(r.CA) > 0 {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(r.CA) {
			return nil, errors.New("caFile holds no PEM certificate")
		}
	}
	if len(r.Cert) > 0 || len(r.Key) > 0 {
		pair, err := tls.X509KeyPair(r.Cert, r.Key)
		if err != nil {
			return nil, fmt.Errorf("certFile and keyFile must be a PEM certificate and its key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func isBusy(response *http.Response, err error) (bool, error) {
	return err == nil && (response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= http.StatusInternalServerError), err
}

// checkRedirect is stricter than net/http, which lets credentials follow a
// redirect to a subdomain, to another port, or out of TLS.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= maxRedirects {
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}
	next.Header.Del("Referer")
	if !sameHost(earlier[0].URL, next.URL) {
		next.Header.Del("Authorization")
	}
	return nil
}

// sameHost reports whether credentials for home may go to other.
func sameHost(home, other *url.URL) bool {
	host := func(u *url.URL) string {
		return strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	}
	return host(home) == host(other) && (other.Scheme == home.Scheme || other.Scheme == "https")
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn}, nil
}

// impatientConn fails a read after silenceLimit without traffic.
type impatientConn struct{ net.Conn }

func (c impatientConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silenceLimit))
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silenceLimit))
	return c.Conn.Write(p)
}
