package helm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"helm.sh/helm/v4/pkg/helmpath"
	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	oci "oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// ociRepository is the origin of a chart in an OCI registry.
type ociRepository struct {
	webClient
	remote *remote.Repository
	// pinned is the digest or the tag in the chart's reference, if any.
	pinned string
}

func (c *Client) newRegistry(address string, src Source) (*ociRepository, error) {
	// A tag cannot hold the plus of a version's build metadata.
	reference, err := oci.ParseReference(strings.ReplaceAll(strings.TrimPrefix(address, "oci://"), "+", "_"))
	if err != nil {
		return nil, errors.New("not a valid reference, such as oci://registry.example.com/charts/name")
	}
	web, err := newWebClient(src.Repository, false)
	if err != nil {
		return nil, err
	}
	client := &auth.Client{Client: web.Client, Cache: auth.NewCache(), Credential: c.registryLogin(reference, src)}
	client.SetUserAgent(userAgent)
	pinned := strings.ReplaceAll(reference.Reference, "_", "+")
	reference.Reference = ""
	return &ociRepository{web, &remote.Repository{Client: client, Reference: reference, PlainHTTP: src.PlainHTTP}, pinned}, nil
}

// registryLogin gives the source's credentials, or else those that `helm registry
// login` or `docker login` has stored. They are read only if the registry asks.
func (c *Client) registryLogin(reference oci.Reference, src Source) auth.CredentialFunc {
	if login := src.Repository; login.Username != "" || login.Password != "" {
		return auth.StaticCredential(reference.Registry, auth.Credential{Username: login.Username, Password: login.Password})
	}
	path := setting(cmp.Or(src.RegistryConfig, c.opts.HelmReleaseSettings.RegistryConfigPath),
		"HELM_REGISTRY_CONFIG", helmpath.ConfigPath(registry.CredentialsFileBasename))
	return func(ctx context.Context, host string) (auth.Credential, error) {
		options := credentials.StoreOptions{DetectDefaultNativeStore: true}
		helms, err := credentials.NewStore(path, options)
		if err != nil {
			return auth.EmptyCredential, err
		}
		var store credentials.Store = helms
		if dockers, err := credentials.NewStoreFromDocker(options); err == nil {
			store = credentials.NewStoreWithFallbacks(helms, dockers)
		}
		return credentials.Credential(store)(ctx, host)
	}
}

func (r *ociRepository) address() string { return "oci://" + r.remote.Reference.String() }

func (r *ociRepository) resolve(ctx context.Context, wanted string) (string, error) {
	switch {
	case strings.Contains(r.pinned, ":"):
		return r.pinned, nil
	case r.pinned != "" && isExact(wanted) && wanted != r.pinned:
		return "", fmt.Errorf("its tag is not version %q; give only one of the two", wanted)
	case isExact(r.pinned):
		return r.pinned, nil
	case r.pinned != "":
		return "", nil // a tag such as latest moves
	case isExact(wanted):
		return wanted, nil
	}
	tags, err := oci.Tags(ctx, r.remote)
	if err != nil {
		return "", explainRegistry(err)
	}
	var versions []string
	for _, tag := range tags {
		// A tag such as 20240101 would be the newest version for ever.
		if version := strings.ReplaceAll(tag, "_", "+"); isExact(version) || version == wanted {
			versions = append(versions, version)
		}
	}
	return pickVersion(versions, wanted)
}

func (r *ociRepository) download(ctx context.Context, version string, withProvenance bool) (p packed, err error) {
	version = cmp.Or(version, r.pinned)
	_, data, err := oras.FetchBytes(ctx, r.remote, strings.ReplaceAll(version, "+", "_"), oras.DefaultFetchBytesOptions)
	if errors.Is(err, errdef.ErrNotFound) {
		return p, fmt.Errorf("the registry has no version %q of it", version)
	} else if err != nil {
		return p, explainRegistry(err)
	}
	var manifest ocispec.Manifest
	if err := json.Unmarshal(data, &manifest); err != nil {
		return p, fmt.Errorf("reading its manifest: %w", err)
	}
	for _, layer := range manifest.Layers {
		switch {
		case layer.MediaType == registry.ChartLayerMediaType || layer.MediaType == registry.LegacyChartLayerMediaType:
			p.Archive, err = r.fetchLayer(ctx, layer)
		case layer.MediaType == registry.ProvLayerMediaType && withProvenance:
			p.Provenance, err = r.fetchLayer(ctx, layer)
		}
		if err != nil {
			return p, explainRegistry(err)
		}
	}
	switch {
	case p.Archive == nil:
		return p, fmt.Errorf("version %q is not a Helm chart: it has no layer of type %s", version, registry.ChartLayerMediaType)
	case p.Provenance == nil && withProvenance:
		return p, errors.New("verify needs the chart's provenance, and it was pushed without one")
	}
	return p, nil
}

func (r *ociRepository) fetchLayer(ctx context.Context, layer ocispec.Descriptor) ([]byte, error) {
	if layer.Size > maxChartSize {
		return nil, errTooLarge
	}
	return content.FetchAll(ctx, r.remote, layer)
}

func explainRegistry(err error) error {
	refusal, refused := errors.AsType[*errcode.ErrorResponse](err)
	switch {
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("the registry does not speak TLS; set plainHttp if that is intended")
	case errors.Is(err, auth.ErrBasicCredentialNotFound),
		refused && (refusal.StatusCode == http.StatusUnauthorized || refusal.StatusCode == http.StatusForbidden):
		return fmt.Errorf("%w; check the chart's name, and the username and password or `helm registry login`", err)
	}
	return explainRequest(err)
}
