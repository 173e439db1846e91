// The program that `pulumi up` runs.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readywatch/pulumi-kubernetes/examples/go/site"
)

func main() { pulumi.Run(site.Program) }
