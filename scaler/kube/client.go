// Package kube keeps the sidecar's Lease, state and Events in Kubernetes, and checks its permissions there.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	requestLimit = 5 * time.Second
	// pageSize bounds the memory that a list takes: a pod is sent whole, at 10 KB or more.
	pageSize = "250"
)

// Resource is a kind of object, or a subresource of one.
type Resource struct{ Group, Version, Plural, Sub string }

// Scale returns the scale subresource of r.
func (r Resource) Scale() Resource {
	r.Sub = "scale"
	return r
}

// String is the resource as kubectl writes it.
func (r Resource) String() string {
	name := r.Plural
	if r.Group != "" {
		name += "." + r.Group
	}
	if r.Sub != "" {
		name += "/" + r.Sub
	}
	return name
}

// Reference names the object that an Event is about.
type Reference struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Namespace  string    `json:"namespace"`
	Name       string    `json:"name"`
	UID        types.UID `json:"uid"`
}

// Client reaches one namespace. It uses the dynamic client's transport with small structs of our own:
// the typed clients add 14 MB to the binary, and unstructured maps would hold every field of every pod.
type Client struct {
	Namespace string
	rest      *rest.RESTClient
}

// Connect finds the API server as kubectl does: by the given file, $KUBECONFIG, ~/.kube/config, or the pod's
// ServiceAccount. An empty namespace is taken from the same place. It sends no request.
func Connect(kubeconfig, namespace string) (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = kubeconfig, nil
	var overrides clientcmd.ConfigOverrides
	overrides.Context.Namespace = namespace
	loaded := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &overrides)
	config, err := loaded.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("found neither a kubeconfig nor a ServiceAccount token (is automountServiceAccountToken false?)")
	}
	if err != nil {
		return nil, err
	}
	if namespace, _, err = loaded.Namespace(); err != nil {
		return nil, err
	}
	return NewClient(config, namespace)
}

// NewClient returns a client for the given server.
func NewClient(config *rest.Config, namespace string) (*Client, error) {
	config = dynamic.ConfigFor(config)
	config.UserAgent = "flinkscaler"
	config.WarningHandler = rest.NoWarnings{}
	// No queue on our side: marking a hundred pods must not make the Lease's renewal late.
	config.QPS = -1
	client, err := rest.UnversionedRESTClientFor(config)
	return &Client{Namespace: namespace, rest: client}, err
}

// Get reads one object.
func Get[T any](ctx context.Context, c *Client, r Resource, name string) (T, error) {
	return receive[T](ctx, c.request(http.MethodGet, r).Name(name))
}

// List reads the objects that match a label selector, which may be empty.
func List[T any](ctx context.Context, c *Client, r Resource, selector string) ([]T, error) {
	var items []T
	for next := ""; ; {
		request := c.request(http.MethodGet, r).Param("limit", pageSize).Param("labelSelector", selector).Param("continue", next)
		page, err := receive[struct {
			Metadata metav1.ListMeta
			Items    []T
		}](ctx, request)
		if err != nil {
			return nil, err
		}
		if items, next = append(items, page.Items...), page.Metadata.Continue; next == "" {
			return items, nil
		}
	}
}

// Create makes an object and returns it as stored.
func Create[T any](ctx context.Context, c *Client, r Resource, object T) (T, error) {
	return send[T](ctx, c.request(http.MethodPost, r), object)
}

// Update replaces an object, unless it has changed since the resourceVersion in it.
func Update[T any](ctx context.Context, c *Client, r Resource, name string, object T) (T, error) {
	return send[T](ctx, c.request(http.MethodPut, r).Name(name), object)
}

// Patch changes part of an object.
func Patch[T any](ctx context.Context, c *Client, r Resource, name string, kind types.PatchType, patch T) error {
	_, err := send[struct{}](ctx, c.request(http.MethodPatch, r).Name(name).SetHeader("Content-Type", string(kind)), patch)
	return err
}

func (c *Client) request(method string, r Resource) *rest.Request {
	root := "/apis/" + r.Group
	if r.Group == "" {
		root = "/api"
	}
	request := c.rest.Verb(method).AbsPath(root, r.Version).Resource(r.Plural).Timeout(requestLimit).
		NamespaceIfScoped(c.Namespace, r != accessReviews).SetHeader("Content-Type", "application/json")
	if r.Sub != "" {
		request.SubResource(r.Sub)
	}
	return request
}

func send[Reply, Body any](ctx context.Context, request *rest.Request, body Body) (reply Reply, err error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return reply, err
	}
	return receive[Reply](ctx, request.Body(encoded))
}

func receive[Reply any](ctx context.Context, request *rest.Request) (reply Reply, err error) {
	result := request.Do(ctx)
	body, err := result.Raw()
	if err != nil {
		return reply, result.Error() // only this one carries the server's own words
	}
	err = json.Unmarshal(body, &reply)
	return reply, err
}

func ownMetadata(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{"app.kubernetes.io/managed-by": "flinkscaler"}}
}
