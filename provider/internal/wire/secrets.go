package wire

import "maps"

// Secrets says which parts of a tree are secret. Nil means none. It is immutable.
type Secrets struct {
	fields map[string]*Secrets
}

// Whole marks a value, with all that it contains.
var Whole = &Secrets{}

// Field returns the marks under one key.
func (s *Secrets) Field(key string) *Secrets {
	if s == nil || s == Whole {
		return s
	}
	return s.fields[key]
}

// With returns s with inner as the marks under key, unless inner is nil.
func (s *Secrets) With(key string, inner *Secrets) *Secrets {
	if inner == nil || s == Whole {
		return s
	}
	fields := map[string]*Secrets{}
	if s != nil {
		maps.Copy(fields, s.fields)
	}
	fields[key] = inner
	return &Secrets{fields}
}

// Mark returns s with the value at a path of keys marked too.
func (s *Secrets) Mark(path ...string) *Secrets {
	if len(path) == 0 {
		return Whole
	}
	return s.With(path[0], s.Field(path[0]).Mark(path[1:]...))
}
