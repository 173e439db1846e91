package cluster

import "errors"

type (
	unsentError struct{ error }
	resentError struct{ error }
)

func (e unsentError) Unwrap() error { return e.error }

func (e resentError) Unwrap() error { return e.error }

// IsUnsent reports whether a request failed in the queue, before it could have any effect.
func IsUnsent(err error) bool {
	_, ok := errors.AsType[unsentError](err)
	return ok
}

// MayBeOurs reports whether a create found its name taken after an attempt that may have taken it.
func MayBeOurs(err error) bool {
	_, ok := errors.AsType[resentError](err)
	return ok
}
