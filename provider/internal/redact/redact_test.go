package redact

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMask(t *testing.T) {
	var r Redactor
	r.Learn(map[string]any{"a": []any{"hunter22", "er22-and-more", "no", int64(123456)}, "b": "first line\nsecond \"line\"\n", "c": "", "d": true})
	for text, want := range map[string]string{
		"nothing is true here":                 "nothing is true here",
		"password hunter22, again hunter22":    "password [secret], again [secret]",
		"hunter22-and-more":                    "[secret]",
		"aHVudGVyMjI=":                         "[secret]",
		`not "no"`:                             "not [secret]",
		"pin 123456":                           "pin [secret]",
		`log: second "line"`:                   "log: [secret]",
		`got "first line\nsecond \"line\"\n".`: `got "[secret]".`,
	} {
		assert.Equal(t, want, r.Mask(text))
	}
}
