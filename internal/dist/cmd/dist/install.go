package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/readywatch/pulumi-kubernetes/internal/dist"
	"github.com/readywatch/pulumi-kubernetes/internal/identity"
)

func (r request) install(ctx context.Context) error {
	if _, err := exec.LookPath("pulumi"); err != nil {
		return errors.New("the Pulumi CLI is not on PATH; install it first")
	}
	cache, cached, versions, err := r.choose(ctx)
	if err != nil {
		return err
	}
	if len(versions) == 0 {
		// Pulumi has cached exactly those that this machine's programs have asked for.
		versions = cached
	}
	if len(versions) == 0 {
		versions = []string{identity.Version}
	}
	if r.binary == "" {
		fmt.Println("Building. The first time takes a few minutes.")
		if err := (dist.Build{Version: dist.Newest(versions), Platform: dist.Host}).To(ctx, builtPath); err != nil {
			return err
		}
	}
	for _, version := range versions {
		kept, err := cache.Install(ctx, cmp.Or(r.binary, builtPath), version)
		if err != nil {
			return err
		}
		fmt.Printf("Readywatch now serves version %s, from %s.\n", version, cache.Dir)
		if kept {
			fmt.Printf("  The provider that it replaced is kept in %s.\n", cache.Shelf)
		}
	}
	advise(slices.DeleteFunc(cached, cache.IsOurs))
	return nil
}

// choose opens the cache, and lists the versions in it and those that the flags lead to.
func (r request) choose(ctx context.Context) (cache dist.Cache, cached, asked []string, err error) {
	if cache, err = dist.OpenCache(); err == nil {
		cached, err = cache.Versions()
	}
	if err == nil {
		// A program that asks for no version gets the newest in the cache.
		asked, err = r.asked(ctx, dist.Newest(cached))
	}
	return cache, cached, asked, err
}

// advise says where another provider would still run, which Pulumi would not mention.
func advise(untouched []string) {
	if len(untouched) > 0 {
		fmt.Printf("Not replaced: %s.\n", strings.Join(untouched, ", "))
	}
	if path, err := exec.LookPath(identity.Binary); err == nil {
		fmt.Printf("Warning: Pulumi prefers %s, which is on PATH. Remove it.\n", path)
	}
	fmt.Println("An SDK of any other version gets the official provider: after an upgrade, run `make install PROJECT=<directory>`.")
	fmt.Println("To go back, run `make uninstall`.")
}

func (r request) uninstall(ctx context.Context) error {
	cache, _, asked, err := r.choose(ctx)
	if err != nil {
		return err
	}
	versions, err := cache.Replaced()
	if err != nil {
		return err
	}
	if len(asked) > 0 {
		versions = slices.DeleteFunc(versions, func(version string) bool { return !slices.Contains(asked, version) })
	}
	if len(versions) == 0 {
		fmt.Printf("There is nothing to remove from %s.\n", cache.Dir)
	}
	for _, version := range versions {
		restored, err := cache.Uninstall(version)
		switch {
		case err != nil:
			return err
		case restored:
			fmt.Printf("Version %s is the earlier provider again.\n", version)
		default:
			fmt.Printf("Version %s is removed. Pulumi downloads the official provider when a program asks for it.\n", version)
		}
	}
	return nil
}
