package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/readywatch/pulumi-kubernetes/provider/options"
	"github.com/readywatch/pulumi-kubernetes/schema/translate"
)

const (
	optionsBegin  = "<!-- options:begin -->"
	optionsEnd    = "<!-- options:end -->"
	optionsHeader = "| Option | Type | Default | Environment variable | Meaning |\n|---|---|---|---|---|\n"
)

// cellEscaper keeps a description in its cell, and its ~ and < from being read as markup.
var cellEscaper = strings.NewReplacer("|", `\|`, "~", `\~`, "<", `\<`, "\n", " ")

// optionsPage is the page at path with a fresh table between its markers.
func optionsPage(path string, declared []options.Declaration) (file, error) {
	page, err := os.ReadFile(path) //nolint:gosec // a path in this repository
	if err != nil {
		return file{}, err
	}
	before, rest, _ := strings.Cut(string(page), optionsBegin)
	_, after, found := strings.Cut(rest, optionsEnd)
	if !found {
		return file{}, fmt.Errorf("%s needs %s and then %s, to mark where the options go", path, optionsBegin, optionsEnd)
	}
	table := "\n<!-- " + generatedMarker + " -->\n\n" + optionsHeader + optionRows("", declared) + "\n"
	return file{path, []byte(before + optionsBegin + table + optionsEnd + after)}, nil
}

func optionRows(prefix string, declared []options.Declaration) string {
	var rows strings.Builder
	for _, d := range declared {
		kind := string(d.Type)
		if d.Secret {
			kind += ", secret"
		}
		fmt.Fprintf(&rows, "| %s | %s | %s | %s | %s |\n",
			code(prefix+d.Name), kind, code(shownDefault(d)), code(translate.OptionVariable(d)), cellEscaper.Replace(d.Description))
		rows.WriteString(optionRows(prefix+d.Name+".", d.Fields))
	}
	return rows.String()
}

func shownDefault(d options.Declaration) string {
	if d.Type == options.Boolean && d.Default == "" {
		return "false"
	}
	return d.Default
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}
