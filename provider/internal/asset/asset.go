// Package asset reads the Pulumi assets in decoded properties.
package asset

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/asset"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
)

// Read returns an asset's contents, and a name for it that is safe to show.
func Read(ctx context.Context, v any) (name string, data []byte, err error) {
	fields, _ := v.(map[string]any)
	a, ok, err := asset.Deserialize(fields)
	switch {
	case err != nil:
		return "", nil, err
	case !ok:
		return "", nil, errors.New("this is not an asset; give a FileAsset, a StringAsset or a RemoteAsset")
	case a.IsPath():
		return manifest.Load(ctx, a.Path)
	case strings.HasPrefix(a.URI, "file://"):
		address, err := url.Parse(a.URI)
		if err != nil {
			return "", nil, err
		}
		return manifest.Load(ctx, address.Path)
	case a.IsURI():
		return manifest.Load(ctx, a.URI)
	}
	return "the text", []byte(a.Text), nil
}

// Expand replaces each asset within v by its text, in place, and returns the result.
func Expand(ctx context.Context, v any) (any, error) {
	var err error
	switch v := v.(type) {
	case map[string]any:
		if v[sig.Key] != nil {
			_, data, err := Read(ctx, v)
			return string(data), err
		}
		for key, field := range v {
			if v[key], err = Expand(ctx, field); err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
		}
	case []any:
		for i, item := range v {
			if v[i], err = Expand(ctx, item); err != nil {
				return nil, fmt.Errorf("item %d: %w", i, err)
			}
		}
	}
	return v, nil
}
