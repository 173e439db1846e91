package charttest

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	certutil "k8s.io/client-go/util/cert"
)

// Options say what a server demands, and offers.
type Options struct {
	// Username and Password, if set, are required by basic authentication.
	Username, Password string
	TLS                bool
	// ClientCertificate implies TLS, and requires the server's Cert and Key of clients.
	ClientCertificate bool
	// Signer, if set, signs each chart.
	Signer *Signer
}

// Request is one that a server has received.
type Request struct {
	Path string
	// Authorization is that header.
	Authorization string
}

// Server is what a repository and a registry have in common. It ends with its test.
type Server struct {
	// URL is where to find the charts: http://, https:// or oci://.
	URL string
	// CA verifies the server, and Cert and Key are the client's; all are PEM.
	CA, Cert, Key []byte

	options  Options
	http     *httptest.Server
	mu       sync.Mutex
	requests []Request
}

func serve(t testing.TB, options Options, handler http.Handler) *Server {
	t.Helper()
	s := &Server{options: options}
	s.http = httptest.NewUnstartedServer(s.guard(handler))
	s.http.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(s.Close)
	if options.ClientCertificate {
		var err error
		s.Cert, s.Key, err = certutil.GenerateSelfSignedCertKey("client", nil, nil)
		require.NoError(t, err)
		s.http.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, VerifyPeerCertificate: s.verifyClient}
	}
	if options.TLS || options.ClientCertificate {
		s.http.StartTLS()
		s.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.http.Certificate().Raw})
	} else {
		s.http.Start()
	}
	s.URL = s.http.URL
	return s
}

func (s *Server) verifyClient(offered [][]byte, _ [][]*x509.Certificate) error {
	if own, _ := pem.Decode(s.Cert); !slices.Equal(offered[0], own.Bytes) {
		return x509.UnknownAuthorityError{}
	}
	return nil
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, Request{r.URL.Path, r.Header.Get("Authorization")})
		s.mu.Unlock()
		if username, password, _ := r.BasicAuth(); s.options.Username != "" && (username != s.options.Username || password != s.options.Password) {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Host is the server's address and port.
func (s *Server) Host() string { return s.http.Listener.Addr().String() }

// Requests returns those that have arrived since the last call.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

// Close stops the server early.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}
