package helm

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"

	"helm.sh/helm/v4/pkg/helmpath"
	repo "helm.sh/helm/v4/pkg/repo/v1"
)

// site is a server of files, with the credentials that are meant for it.
type site struct {
	webClient
	url   *url.URL
	login Repository
	// known is what the repositories file says of it; it may be empty.
	known      *repo.Entry
	pluginsDir string
}

func (c *Client) newSite(address string, given Repository, known *repo.Entry) (*site, error) {
	parsed, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	if parsed.User != nil && given.Username == "" {
		given.Username = parsed.User.Username()
		given.Password, _ = parsed.User.Password()
	}
	parsed.User = nil
	s := &site{url: parsed, known: known}
	s.pluginsDir = setting(c.opts.HelmReleaseSettings.PluginsPath, "HELM_PLUGINS", helmpath.DataPath("plugins"))
	if s.login, err = given.completed(known); err != nil {
		return nil, err
	}
	s.webClient, err = newWebClient(s.login, known.InsecureSkipTLSVerify)
	return s, err
}

// get downloads a file of at most limit bytes.
func (s *site) get(ctx context.Context, file *url.URL, limit int64) ([]byte, error) {
	var content bytes.Buffer
	err := s.stream(ctx, file, &bounded{to: &content, limit: limit})
	return content.Bytes(), err
}

func (s *site) stream(ctx context.Context, file *url.URL, content *bounded) error {
	var login Repository
	if s.known.PassCredentialsAll || sameHost(s.url, file) {
		login = s.login
	}
	get := s.getHTTP
	if file.Scheme != "http" && file.Scheme != "https" {
		get = s.getByPlugin
	}
	if err := get(ctx, file, login, content); err != nil {
		return fmt.Errorf("fetching %s: %w", shown(file.String()), err)
	}
	return nil
}

func (s *site) getHTTP(ctx context.Context, file *url.URL, login Repository, content *bounded) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, file.String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", userAgent)
	if path.Base(file.Path) != indexFile {
		// Some servers call an archive gzip-encoded, and net/http would unpack it.
		request.Header.Set("Accept-Encoding", "identity")
	}
	if login.Username != "" || login.Password != "" {
		request.SetBasicAuth(login.Username, login.Password)
	}
	response, err := s.Do(request)
	if err != nil {
		return explainRequest(err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%s; check the username and password, which go only to %s", response.Status, s.url.Host)
	default:
		return errors.New(response.Status)
	}
	if err := content.admit(response.ContentLength); err != nil {
		return err
	}
	_, err = io.Copy(content, response.Body)
	return explainRequest(err)
}

// explainRequest drops the URL, whose query may be a credential, and adds the remedy.
func explainRequest(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w; give the server's authority as caFile", err)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("the server does not answer: %w", err)
	}
	return err
}

// getChart downloads an archive, and perhaps the provenance file next to it.
func (s *site) getChart(ctx context.Context, file *url.URL, withProvenance bool) (p packed, err error) {
	p.Name = path.Base(file.Path)
	if p.Archive, err = s.get(ctx, file, maxChartSize); err != nil || !withProvenance {
		return p, err
	}
	signature := *file
	signature.Path, signature.RawPath = file.Path+".prov", file.EscapedPath()+".prov"
	if p.Provenance, err = s.get(ctx, &signature, maxChartSize); err != nil {
		return p, fmt.Errorf("verify needs the chart's provenance: %w", err)
	}
	return p, nil
}

// archiveURL is the origin of a chart that is given by its own URL.
type archiveURL struct{ *site }

func (archiveURL) resolve(context.Context, string) (string, error) { return "", nil }

func (a archiveURL) address() string { return a.url.String() }

func (a archiveURL) download(ctx context.Context, _ string, withProvenance bool) (packed, error) {
	return a.getChart(ctx, a.url, withProvenance)
}

// bounded refuses to write more than its limit.
type bounded struct {
	to             io.Writer
	limit, written int64
	// err is set once it has refused.
	err error
}

func (b *bounded) admit(size int64) error {
	if size > b.limit-b.written {
		b.err = fmt.Errorf("it is larger than the limit of %d MiB", b.limit>>20)
	}
	return b.err
}

func (b *bounded) Write(p []byte) (int, error) {
	if err := b.admit(int64(len(p))); err != nil {
		return 0, err
	}
	b.written += int64(len(p))
	return b.to.Write(p)
}
