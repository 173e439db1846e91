package link

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// Transient reports whether a request that failed with err may succeed if it is
// sent again unchanged: the network failed, or the server was busy or broken.
// It says nothing of whether the failed request took effect.
func Transient(err error) bool {
	var (
		status      apierrors.APIStatus
		credentials *CredentialError
		untrusted   *tls.CertificateVerificationError
		network     net.Error
	)
	switch {
	case err == nil, errors.Is(err, context.Canceled), errors.As(err, &untrusted):
		return false
	case errors.As(err, &status):
		code := status.Status().Code
		return code == http.StatusTooManyRequests || code == http.StatusRequestTimeout ||
			(code >= http.StatusInternalServerError && code != http.StatusNotImplemented)
	case errors.As(err, &credentials):
		return errors.Is(err, context.DeadlineExceeded)
	case errors.As(err, &network), errors.Is(err, io.ErrUnexpectedEOF), utilnet.IsProbableEOF(err):
		return true
	}
	// A reply that breaks off midway fails with net/http's unexported HTTP/2 errors.
	return strings.Contains(err.Error(), "http2: ") || strings.Contains(err.Error(), "stream error: ")
}
