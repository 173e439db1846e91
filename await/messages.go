package await

import (
	"slices"
	"strings"
	"unicode"
)

// longestLine bounds text that the cluster supplies. A longer line keeps its
// end too, where a cause names its pod.
const longestLine, keptEnd = 600, 150

// Error says why a wait did not succeed. It leaves naming the object to the caller.
type Error struct {
	// What happened, such as "timed out after 10m0s".
	What string
	// Status and Causes are the wait's last [Progress].
	Status string
	Causes []string
	// Err is the context's error, or nil if the wait was hopeless.
	Err error
}

// Error returns "<what happened>: <status>", and the causes on further lines.
func (e *Error) Error() string {
	return strings.Join(append([]string{e.What + ": " + e.Status}, e.Causes...), "\n")
}

// Unwrap returns the context's error, if that ended the wait.
func (e *Error) Unwrap() error { return e.Err }

// clean makes text from the cluster fit for a terminal: no secrets, no control
// characters, and no endless lines.
func (w *Waiter) clean(text string) string {
	lines := strings.Split(w.options.Redact(text), "\n")
	for i, line := range lines {
		runes := []rune(strings.TrimRightFunc(line, unicode.IsSpace))
		if len(runes) > longestLine {
			runes = slices.Replace(runes, longestLine-keptEnd, len(runes)-keptEnd, '…')
		}
		for j, r := range runes {
			if !unicode.IsGraphic(r) {
				runes[j] = ' '
			}
		}
		lines[i] = string(runes)
	}
	return strings.Join(lines, "\n")
}

func (w *Waiter) cleanLine(text string) string {
	return strings.ReplaceAll(w.clean(text), "\n", " ")
}
