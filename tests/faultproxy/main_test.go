package faultproxy_test

import (
	"os"
	"testing"

	"github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

var cluster *testcluster.Cluster

func TestMain(m *testing.M) { os.Exit(testcluster.Main(m, &cluster)) }
