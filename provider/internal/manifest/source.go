package manifest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest/document"
)

// FetchTimeout bounds the download of one URL.
const FetchTimeout = 2 * time.Minute

var urlScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+://`)

// ReadFile reads a path, or an HTTP or HTTPS URL, as DecodeNamed does.
func ReadFile(ctx context.Context, source string) ([]*unstructured.Unstructured, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	name, data, err := Load(ctx, source)
	if err != nil {
		return nil, err
	}
	return DecodeNamed(name, data)
}

// ReadFiles is ReadFile for each source in turn, where a path may be a pattern of
// [filepath.Match]. A pattern's files are read in sorted order; it must have some.
func ReadFiles(ctx context.Context, sources []string) ([]*unstructured.Unstructured, error) {
	var objs []*unstructured.Unstructured
	for _, source := range sources {
		files, err := expand(source)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			read, err := ReadFile(ctx, file)
			if err != nil {
				return nil, err
			}
			objs = append(objs, read...)
		}
	}
	return objs, nil
}

func expand(source string) ([]string, error) {
	if urlScheme.MatchString(source) || !strings.ContainsAny(source, "*?[") {
		return []string{source}, nil
	}
	files, err := filepath.Glob(source)
	if len(files) > 0 {
		slices.Sort(files) // Glob sorts within each directory only
		return files, nil
	}
	if _, missing := os.Stat(source); missing == nil {
		return []string{source}, nil // a name with brackets in it
	}
	if err != nil {
		return nil, fmt.Errorf("%q: %w", source, err)
	}
	return nil, fmt.Errorf("no file matches %q; relative patterns start from the program's directory, and ** is the same as *", source)
}

// Load returns the bytes at a path, or at an HTTP or HTTPS URL, and a name for them that is safe to show.
func Load(ctx context.Context, source string) (name string, data []byte, err error) {
	if source == "" {
		return "", nil, errors.New("the path of a manifest is empty")
	}
	if !urlScheme.MatchString(source) {
		data, err = document.ReadFile(source)
		return source, data, err
	}
	address, err := url.Parse(source)
	if err != nil {
		// The parser's error quotes the URL, and there is no telling which part is the password.
		return "", nil, errors.New("a manifest's URL is malformed; percent-encode any special characters in its user name and password")
	}
	name = (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
	if address.Scheme != "http" && address.Scheme != "https" {
		return "", nil, fmt.Errorf("cannot fetch %s: give an http or https URL, or a path", name)
	}
	data, err = fetch(ctx, name, source)
	return name, data, err
}

func fetch(ctx context.Context, name, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, FetchTimeout)
	defer cancel()
	response, err := get(ctx, address)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil {
		return nil, fmt.Errorf("fetching %s: %w", name, err)
	}
	defer func() { _ = response.Body.Close() }()
	if status := response.StatusCode; status != http.StatusOK {
		return nil, fmt.Errorf("fetching %s: the server answered %d %s", name, status, http.StatusText(status))
	}
	return document.ReadAll(name, response.Body, response.ContentLength)
}

func get(ctx context.Context, address string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	client := http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		next.Header.Del("Referer") // it would carry the query, where tokens go, to the next host
		if len(earlier) >= 10 {
			return errors.New("too many redirects")
		}
		return nil
	}}
	return client.Do(request)
}
