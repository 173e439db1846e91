// Command conformance runs the conformance suite against a provider's binary,
// on a throwaway cluster, and prints a table. It exits with 1 if a scenario fails.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"

	"github.com/readywatch/pulumi-kubernetes/tests/conformance"
	"github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

type settings struct {
	plugin   string
	filter   regexp.Regexp
	parallel int
	verbose  bool
}

func main() {
	var s settings
	flags := flag.NewFlagSet("conformance", flag.ExitOnError) // libraries have put theirs in the default set
	flags.StringVar(&s.plugin, "plugin", "", "`path` of the provider's binary")
	flags.TextVar(&s.filter, "run", regexp.MustCompile(""), "run only the scenarios whose names match this `regexp`")
	flags.IntVar(&s.parallel, "parallel", conformance.DefaultParallel, "scenarios to run at once; fewer give truer times")
	flags.BoolVar(&s.verbose, "v", false, "print each failure in full, with the provider's messages and requests")
	_ = flags.Parse(os.Args[1:])

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := s.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "conformance:", err)
		os.Exit(1)
	}
}

func (s *settings) run(ctx context.Context) (err error) {
	scenarios, err := s.choose()
	if err != nil {
		return err
	}
	cluster, err := testcluster.Start(ctx, testcluster.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	suite, err := conformance.New(ctx, cluster, s.plugin)
	if err != nil {
		return err
	}

	fmt.Fprintf(os.Stderr, "running %d scenarios\n", len(scenarios))
	results := make([]conformance.Result, len(scenarios))
	conformance.Each(scenarios, s.parallel, func(i int, scenario conformance.Scenario) {
		results[i] = suite.Run(ctx, scenario)
		if r := results[i]; s.verbose && r.Failure != "" {
			fmt.Fprintf(os.Stderr, "--- FAIL %s: %s\n%s\n", r.Name, r.Failure, r.Transcript)
		}
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	failed, err := conformance.WriteTable(os.Stdout, results)
	if failed > 0 {
		return fmt.Errorf("%d failed; -v shows each failure in full", failed)
	}
	return err
}

// choose checks the flags, and returns the scenarios that they select.
func (s *settings) choose() ([]conformance.Scenario, error) {
	if _, err := os.Stat(s.plugin); err != nil {
		return nil, fmt.Errorf("-plugin must be the path of a provider's binary: %w", err)
	}
	if s.parallel < 1 {
		return nil, errors.New("-parallel must be at least 1")
	}
	scenarios := slices.DeleteFunc(conformance.Scenarios(), func(c conformance.Scenario) bool {
		return !s.filter.MatchString(c.Name)
	})
	if len(scenarios) == 0 {
		return nil, fmt.Errorf("no scenario matches -run %q", &s.filter)
	}
	return scenarios, nil
}
