package provider

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/types/known/structpb"
)

func TestAPackageInheritsNoPartOfAnotherConnection(t *testing.T) {
	for own, want := range map[string][]string{
		"namespace":  {"clusterIdentifier", "context", "kubeconfig", "skipAwait"},
		"context":    {"context", "kubeconfig", "skipAwait"},
		"kubeconfig": {"skipAwait"},
	} {
		stack := map[string]any{"clusterIdentifier": "a", "context": "a", "kubeconfig": "a", "skipAwait": "true", "version": "4.0.0"}
		inherited := inheritable(stack, map[string]*structpb.Value{own: structpb.NewStringValue("b")})
		assert.Equal(t, want, slices.Sorted(maps.Keys(inherited)), own)
	}
}
