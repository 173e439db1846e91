package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/theory/jsonpath"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const waitForForms = `write condition=Ready, condition=Ready=False, jsonpath={.status.phase}, jsonpath={.status.phase}=Running, ` +
	`or a JSON array of these, such as ["condition=Ready", "condition=Synced"]`

// Expectation is something that must hold of an object. [ParseWaitFor] makes them.
type Expectation struct {
	source    string
	condition string         // the type, in the condition form
	path      *jsonpath.Path // nil in the condition form
	value     string         // empty when the path need only exist
}

// String returns the expectation as it was written.
func (e Expectation) String() string { return e.source }

// ParseWaitFor reads one expression, or a JSON array of them:
//
//	condition=Type[=Status]    without case; the status defaults to True
//	jsonpath={path}[=value]    RFC 9535, "$" optional; the first match, as text
//
// An empty annotation has no expectations.
func ParseWaitFor(annotation string) ([]Expectation, error) {
	annotation = strings.TrimSpace(annotation)
	if annotation == "" {
		return nil, nil
	}
	sources := []string{annotation}
	if strings.HasPrefix(annotation, "[") {
		if sources = nil; json.Unmarshal([]byte(annotation), &sources) != nil || len(sources) == 0 {
			return nil, fmt.Errorf("%q is not a JSON array of one or more strings; %s", annotation, waitForForms)
		}
	}
	parsed := make([]Expectation, len(sources))
	for i, source := range sources {
		parsed[i].source = source
		if err := parsed[i].parse(); err != nil {
			return nil, fmt.Errorf("%q: %w; %s", source, err, waitForForms)
		}
	}
	return parsed, nil
}

func (e *Expectation) parse() error {
	form, rest, _ := strings.Cut(e.source, "=")
	switch form {
	case "jsonpath":
		return e.parsePath(rest)
	case "condition":
		var valued bool
		if e.condition, e.value, valued = strings.Cut(rest, "="); !valued {
			e.value = "True"
		}
		if e.condition == "" || e.value == "" {
			return errors.New("the condition's type or status is empty")
		}
		return nil
	}
	return errors.New("it starts with neither condition= nor jsonpath=")
}

func (e *Expectation) parsePath(expression string) error {
	inner, braced := strings.CutPrefix(strings.TrimSpace(expression), "{")
	end := closingBrace(inner)
	if !braced || end < 0 {
		return errors.New("the path must be in braces, with no quotes around them")
	}
	if rest := strings.TrimSpace(inner[end+1:]); rest != "" {
		var valued bool
		if e.value, valued = strings.CutPrefix(rest, "="); !valued || e.value == "" || e.value[0] == '=' {
			return errors.New("only one = and a value may follow the path")
		}
	}
	path := strings.TrimSpace(inner[:end])
	if path == "" {
		return errors.New("the path is empty")
	}
	var err error
	e.path, err = jsonpath.Parse("$" + strings.TrimPrefix(path, "$"))
	return err
}

// closingBrace finds the first brace that is outside the path's string literals.
func closingBrace(path string) int {
	var quote byte
	for i := 0; i < len(path); i++ {
		switch c := path[i]; {
		case c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '}':
			return i
		}
	}
	return -1
}

func expectations(s Snapshot) Verdict {
	for _, e := range s.WaitFor {
		judge := e.judgeCondition
		if e.path != nil {
			judge = e.judgePath
		}
		if verdict := judge(s.Object); verdict.State != Ready {
			return verdict
		}
	}
	return ready("waitFor holds")
}

func (e Expectation) judgeCondition(obj *unstructured.Unstructured) Verdict {
	switch c := ConditionOf(obj, e.condition); {
	case c == nil:
		return waiting("waiting for %s, which it does not have yet", e)
	case c.stale(obj):
		return waiting("waiting for %s; its status is of an earlier generation", e)
	case !c.Is(e.value):
		return waiting("waiting for %s; found %s", e, c)
	}
	return ready("")
}

func (e Expectation) judgePath(obj *unstructured.Unstructured) Verdict {
	if lags(obj) {
		return waiting("waiting for %s; its status is of an earlier generation", e)
	}
	matches := e.path.Select(obj.Object)
	switch {
	case len(matches) == 0:
		return waiting("waiting for %s, which selects nothing yet", e)
	case e.value == "":
		return ready("")
	}
	switch matches[0].(type) {
	case map[string]any, []any:
		return failed("%s selects an object or a list, which never equals a value; select one of its fields", e)
	}
	switch found := fmt.Sprint(matches[0]); {
	case found == e.value:
		return ready("")
	case obj.GetKind() == "Secret":
		return waiting("waiting for %s; found another value", e)
	default:
		return waiting("waiting for %s; found %q", e, found)
	}
}
