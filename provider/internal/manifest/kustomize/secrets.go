package kustomize

import "regexp"

// leaks are the places where kustomize and git repeat what may be a secret.
var leaks = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`(://)[^\s/]*@`), "$1"},
	{regexp.MustCompile(`(://[^\s?]*)\?[^\s'"]*[^\s'":]`), "$1"},
	{regexp.MustCompile("(?s) with config: `.*`"), ""},
	{regexp.MustCompile(`(?s)(literal sources) \[.*`), "$1: each must be key=value"},
	{regexp.MustCompile(`(?s)(from \[?patch: |invalid map key: |cannot decode |cannot unmarshal !!).*`), "$1..."},
}

// scrubbed is an error whose text is safe to show.
type scrubbed struct {
	text  string
	cause error
}

func (e *scrubbed) Error() string { return e.text }
func (e *scrubbed) Unwrap() error { return e.cause }

func withoutSecrets(err error) error {
	text := err.Error()
	for _, leak := range leaks {
		text = leak.pattern.ReplaceAllString(text, leak.replacement)
	}
	return &scrubbed{text, err}
}
