// Package redact keeps the secrets that the provider has seen out of its messages.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	mask = "[secret]"
	// Anything shorter turns up in ordinary text, so it is masked only in quotes,
	// which is how the server echoes a value.
	shortest = 4
	// One line of a longer secret may be all that a log shows of it.
	shortestLine = 8
)

// Redactor masks known secrets. The zero value is ready, and safe for concurrent use.
type Redactor struct {
	mu    sync.RWMutex
	forms map[string]struct{}
}

// Learn remembers every string and number in a JSON tree.
func (r *Redactor) Learn(secret any) {
	switch secret := secret.(type) {
	case map[string]any:
		for _, field := range secret {
			r.Learn(field)
		}
	case []any:
		for _, item := range secret {
			r.Learn(item)
		}
	case string, int64, float64:
		r.add(forms(fmt.Sprint(secret)))
	}
}

func (r *Redactor) add(forms []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.forms == nil {
		r.forms = map[string]struct{}{}
	}
	for _, form := range forms {
		r.forms[form] = struct{}{}
	}
}

// forms lists the ways in which a secret may be spelled in a message.
func forms(secret string) []string {
	trimmed := strings.TrimSpace(secret)
	if trimmed == "" {
		return nil
	}
	quoted := strconv.Quote(secret)
	if len(trimmed) < shortest {
		return []string{quoted}
	}
	asJSON, _ := json.Marshal(secret)
	all := []string{
		trimmed, quoted[1 : len(quoted)-1], string(asJSON[1 : len(asJSON)-1]),
		base64.StdEncoding.EncodeToString([]byte(secret)),
	}
	for line := range strings.Lines(trimmed) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			all = append(all, line)
		}
	}
	return all
}

// Mask replaces each stretch of text that spells known secrets, overlapping or not.
func (r *Redactor) Mask(text string) string {
	hidden := r.find(text)
	if !slices.Contains(hidden, true) {
		return text
	}
	var masked strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			masked.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			masked.WriteString(mask)
		}
	}
	return masked.String()
}

// find reports for each byte of text whether it is part of a secret.
func (r *Redactor) find(text string) []bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	hidden := make([]bool, len(text))
	for form := range r.forms {
		for from, covered := 0, 0; ; from++ {
			offset := strings.Index(text[from:], form)
			if offset < 0 {
				break
			}
			from += offset
			for covered = max(covered, from); covered < from+len(form); covered++ {
				hidden[covered] = true
			}
		}
	}
	return hidden
}
