package await

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALongCauseKeepsItsReasonAndItsPod(t *testing.T) {
	w := &Waiter{options: Options{}.withDefaults()}
	cause := w.clean("cannot pull image: " + strings.Repeat("é", 5000) + " [pod web-0]")
	assert.Regexp(t, `^cannot pull image: é+…é+ \[pod web-0\]$`, cause)
	assert.Len(t, []rune(cause), longestLine+1)
}
