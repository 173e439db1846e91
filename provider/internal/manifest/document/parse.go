package document

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strconv"
	"unicode/utf8"

	"go.yaml.in/yaml/v2"
	"sigs.k8s.io/json"
)

var (
	errKey       = errors.New("invalid map key")
	errNotFinite = errors.New("infinity and NaN have no JSON form; quote the value")
)

// parse reads JSON for as long as the text is JSON, which YAML 1.1 does not wholly
// include, and the rest as YAML.
func (s section) parse() ([]Document, error) {
	var documents []Document
	for bytes.HasPrefix(bytes.TrimSpace(s.text), []byte("{")) {
		decoder := json.NewDecoderCaseSensitivePreserveInts(bytes.NewReader(s.text))
		var value any
		if decoder.Decode(&value) != nil {
			break
		}
		documents = append(documents, s.document(value))
		s = s.from(int(decoder.InputOffset()))
	}
	rest, err := s.parseYAML()
	return append(documents, rest...), err
}

// parseYAML uses the parser under kubectl, which settles what yes, 0o17 and a
// repeated key mean, but spares its detour through JSON text. Unlike kubectl it
// reads to the end, so that nothing after the first value is lost in silence.
func (s section) parseYAML() ([]Document, error) {
	if len(bytes.TrimSpace(s.text)) == 0 {
		return nil, nil
	}
	var text io.Reader = bytes.NewReader(s.text)
	if !bytes.HasSuffix(s.text, newline) {
		// kubectl ends the last line, which shows in a block scalar.
		text = io.MultiReader(text, bytes.NewReader(newline))
	}
	var documents []Document
	for decoder := yaml.NewDecoder(text); ; {
		var value any
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err == nil {
			value, err = toJSON(value)
		}
		if err != nil {
			return nil, s.explain(err)
		}
		if value != nil {
			documents = append(documents, s.document(value))
		}
	}
}

func (s section) document(value any) Document {
	return Document{Line: s.line + s.start() - 1, Value: value}
}

// toJSON gives a YAML value the form that it would have after a trip through JSON text.
func toJSON(value any) (any, error) {
	switch typed := value.(type) {
	case map[any]any:
		return toJSONObject(typed)
	case []any:
		for i, item := range typed {
			var err error
			if typed[i], err = toJSON(item); err != nil {
				return nil, err
			}
		}
	case string:
		if !utf8.ValidString(typed) { // from !!binary
			return string([]rune(typed)), nil
		}
	case int:
		return int64(typed), nil
	case uint64:
		return float64(typed), nil
	case float64:
		if math.IsInf(typed, 0) || math.IsNaN(typed) {
			return nil, errNotFinite
		}
		if whole, err := strconv.ParseInt(strconv.FormatFloat(typed, 'f', -1, 64), 10, 64); err == nil {
			return whole, nil
		}
	}
	return value, nil
}

func toJSONObject(mapping map[any]any) (map[string]any, error) {
	object := make(map[string]any, len(mapping))
	for key, value := range mapping {
		name, err := toJSONKey(key)
		if err != nil {
			return nil, err
		}
		// Of 80 and "80" the string wins, whatever the order of iteration.
		if _, isString := key.(string); !isString {
			if _, taken := mapping[name]; taken {
				continue
			}
		}
		if object[name], err = toJSON(value); err != nil {
			return nil, err
		}
	}
	return object, nil
}

func toJSONKey(key any) (string, error) {
	switch key := key.(type) {
	case string:
		return key, nil
	case bool:
		return strconv.FormatBool(key), nil
	case int:
		return strconv.Itoa(key), nil
	case int64:
		return strconv.FormatInt(key, 10), nil
	case uint64:
		return strconv.FormatUint(key, 10), nil
	case float64:
		if math.IsInf(key, 0) || math.IsNaN(key) {
			return "", errNotFinite
		}
		return strconv.FormatFloat(key, 'g', -1, 32), nil
	}
	return "", errKey
}
