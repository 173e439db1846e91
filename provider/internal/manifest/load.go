package manifest

import "context"

// Load returns the bytes at a path, or at an HTTP or HTTPS URL, within the limits
// of [ReadFile], and a name for them that is safe to show.
func Load(ctx context.Context, source string) (name string, data []byte, err error) {
	return load(ctx, source)
}
