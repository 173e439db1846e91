package await_test

import (
	"context"
	"fmt"
	"log"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/await/link"
	"github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// Create a Deployment with client-go, and wait for its rollout.
func Example() {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()

	connection, err := link.New(cluster.Config()) // any *rest.Config
	if err != nil {
		panic(err)
	}
	defer connection.Close()
	waiter, err := await.New(connection, await.Options{})
	if err != nil {
		panic(err)
	}
	defer waiter.Close()

	deployments := appsv1.SchemeGroupVersion.WithResource("deployments")
	written, err := dynamic.NewForConfigOrDie(cluster.Config()).Resource(deployments).Namespace("default").
		Apply(ctx, "web", testcluster.Deployment("default", "web", testcluster.ImageReady, 3), metav1.ApplyOptions{FieldManager: "example"})
	if err != nil {
		panic(err)
	}

	result, err := waiter.Ready(ctx, await.Request{
		Resource:   deployments,
		Object:     written,
		OnProgress: func(p await.Progress) { log.Println(p.Status, p.Causes) },
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(await.Judge(result.Object, nil).Message)
	// Output: 3/3 updated pods available
}
