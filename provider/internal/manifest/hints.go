package manifest

import (
	"cmp"
	"encoding/base64"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/readywatch/pulumi-kubernetes/schema/kinds"
)

// newVertex adds to the hints a vertex that stands for no sibling.
func (in *inference) newVertex() int {
	in.hints = append(in.hints, nil)
	return len(in.hints) - 1
}

func (in *inference) hint(from, to int) {
	in.hints[from] = append(in.hints[from], to)
}

// mentions reads the names of siblings out of commands, variables and settings.
type mentions struct {
	*inference
	services *backends
	running  map[*sibling]int // a Service's backends, or all that a setting mentions
	makers   map[identity]int // the Jobs that name a Secret or ConfigMap which is no sibling
}

// hintAtMentions puts a workload behind those that it seems to need in order to
// start: the backends of the Services that it names, the Jobs that it names, and
// the Jobs that name a Secret or ConfigMap which it lacks.
func (in *inference) hintAtMentions(services *backends) {
	m := &mentions{in, services, map[*sibling]int{}, map[identity]int{}}
	for _, w := range in.workloads {
		for _, id := range w.lacks {
			in.hint(w.index, m.vertexFor(id))
		}
	}
	for _, w := range in.workloads {
		for word := range w.words() {
			m.hintAtWord(w.index, w.namespace, word)
			if w.kind == jobKind {
				m.hintAtMaker(w, word)
			}
		}
		for _, setting := range w.settings {
			in.hint(w.index, m.settingVertex(setting))
		}
	}
}

func (m *mentions) vertexFor(lacking identity) int {
	if _, ok := m.makers[lacking]; !ok {
		m.makers[lacking] = m.newVertex()
	}
	return m.makers[lacking]
}

func (m *mentions) hintAtMaker(job *workload, word string) {
	if m.find(serviceKind, job.namespace, word) != nil {
		return // more likely the host to connect to
	}
	for _, id := range []identity{{secretKind, job.namespace, word}, {configMapKind, job.namespace, word}} {
		if vertex, ok := m.makers[id]; ok {
			m.hint(vertex, job.index)
			// A Job that makes a certificate names its user's Service too, so hints alone form a cycle.
			if !slices.Contains(job.lacks, id) {
				m.tiers[job.index] = tierMaker
			}
		}
	}
}

func (m *mentions) hintAtWord(from int, namespace, word string) {
	if job := m.find(jobKind, namespace, word); job != nil && m.find(serviceKind, namespace, word) == nil {
		m.hint(from, job.index)
	}
	service := m.serviceAt(namespace, word)
	if service == nil {
		return
	}
	if _, ok := m.running[service]; !ok {
		m.running[service] = m.services.set(service).vertex
	}
	m.hint(from, m.running[service])
}

// serviceAt resolves [pod.]service[.namespace[.svc...]] among the siblings.
func (m *mentions) serviceAt(namespace, host string) *sibling {
	for range 2 {
		name, domain, _ := strings.Cut(host, ".")
		within, _, _ := strings.Cut(domain, ".")
		if service := m.find(serviceKind, cmp.Or(within, namespace), name); service != nil {
			return service
		}
		host = domain
	}
	return nil
}

// settingVertex reads a ConfigMap or Secret once, however many workloads use it.
func (m *mentions) settingVertex(setting *sibling) int {
	if vertex, ok := m.running[setting]; ok {
		return vertex
	}
	vertex := m.newVertex()
	m.running[setting] = vertex
	for _, field := range []string{"data", "stringData"} {
		entries, _ := setting.object.Object[field].(map[string]any)
		for _, entry := range entries {
			content, _ := entry.(string)
			if setting.kind == secretKind && field == "data" {
				decoded, _ := base64.StdEncoding.DecodeString(content)
				content = string(decoded)
			}
			for word := range words(content) {
				m.hintAtWord(vertex, setting.namespace, word)
			}
		}
	}
	return vertex
}

// words yields what could be names in a workload's commands and variables.
func (w *workload) words() iter.Seq[string] {
	var texts []string
	for _, container := range w.containers() {
		texts = append(append(texts, container.Command...), container.Args...)
		for _, variable := range container.Env {
			texts = append(texts, variable.Value)
		}
	}
	return words(strings.Join(texts, " "))
}

func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '.' && r != '_'
	})
}

// hintAtCustomReferences puts a custom resource behind those that its spec refers
// to, as a Certificate does to its Issuer.
func (in *inference) hintAtCustomReferences() {
	var custom []*sibling
	targets := map[customReference]*sibling{}
	for _, member := range in.all {
		if !kinds.IsBuiltinGroup(member.kind.Group) {
			custom = append(custom, member)
			targets[customReference{strings.ToLower(member.kind.Kind), member.namespace, member.name}] = member
		}
	}
	for _, member := range custom {
		visitReferences("", member.object.Object["spec"], func(kind, name string) {
			kind = strings.ToLower(kind)
			in.hints.link(member, cmp.Or(targets[customReference{kind, member.namespace, name}], targets[customReference{kind, "", name}]))
		})
	}
}

type customReference struct{ lowerCaseKind, namespace, name string }

// visitReferences finds fields such as issuerRef and parentRefs, whose kind is
// given or is that of the field's own name.
func visitReferences(field string, value any, visit func(kind, name string)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			visitReferences(strings.TrimSuffix(field, "s"), item, visit)
		}
	case map[string]any:
		if kind, ok := strings.CutSuffix(field, "Ref"); ok {
			visit(cmp.Or(text(value, "kind"), kind), text(value, "name"))
		}
		for key, nested := range value {
			visitReferences(key, nested, visit)
		}
	}
}
