// Package targets changes the number of TaskManagers of a standalone cluster: through Kubernetes, or by a program.
package targets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/kube"
)

const (
	deployment      = "Deployment"
	statefulSet     = "StatefulSet"
	flinkDeployment = "FlinkDeployment"
)

var resources = map[string]kube.Resource{
	deployment:      {Group: "apps", Version: "v1", Plural: "deployments"},
	statefulSet:     {Group: "apps", Version: "v1", Plural: "statefulsets"},
	flinkDeployment: kube.FlinkDeployments,
}

// ParseWorkload reads KIND/NAME, in the spellings that kubectl takes and prints.
func ParseWorkload(text string) (kube.Workload, error) {
	kind, name, _ := strings.Cut(strings.TrimSpace(text), "/")
	kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
	w := kube.Workload{Name: name}
	switch kind {
	case "deployment", "deployments", "deploy":
		w.Kind = deployment
	case "statefulset", "statefulsets", "sts":
		w.Kind = statefulSet
	case "flinkdeployment", "flinkdeployments", "flinkdep":
		w.Kind = flinkDeployment
	}
	if w.Kind == "" || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return kube.Workload{}, fmt.Errorf("%q is not deployment/NAME, statefulset/NAME or flinkdeployment/NAME, with NAME in lower case", text)
	}
	return w, nil
}

// Workload is a Deployment, a StatefulSet or a FlinkDeployment, scaled through its scale subresource.
type Workload struct {
	kube.Workload
	client *kube.Client
	// settle gives the ReplicaSet controller, which watches pods and replica counts apart, time to see the marks first.
	settle time.Duration

	seen         scale
	taskManagers []metrics.TaskManager
	uid          atomic.Pointer[types.UID]
}

// scale is the workload's state.
type scale struct {
	Metadata struct{ UID types.UID }
	Spec     struct{ Replicas int }
	Status   struct{ Selector string }
	// unset is set for a FlinkDeployment whose count follows from its parallelism.
	unset bool
}

// NewWorkload returns the target for a workload that ParseWorkload gave.
func NewWorkload(client *kube.Client, w kube.Workload) *Workload {
	return &Workload{Workload: w, client: client, settle: time.Second}
}

func (w *Workload) String() string { return strings.ToLower(w.Kind) + "/" + w.Name }

// Needs lists the target's permissions.
func (w *Workload) Needs(context.Context) ([]kube.Permission, error) {
	read := resources[w.Kind].Scale()
	if w.Kind == flinkDeployment {
		read = resources[w.Kind]
	}
	needs := []kube.Permission{
		{Verb: "get", Resource: read, Name: w.Name},
		{Verb: "patch", Resource: resources[w.Kind].Scale(), Name: w.Name},
		{Verb: "list", Resource: pods},
	}
	if w.Kind != statefulSet {
		needs = append(needs, kube.Permission{Verb: "patch", Resource: pods})
	}
	return needs, nil
}

// Subject is the workload, for Events. It has no UID until it has been observed.
func (w *Workload) Subject() kube.Reference {
	r := resources[w.Kind]
	subject := kube.Reference{APIVersion: r.Group + "/" + r.Version, Kind: w.Kind, Namespace: w.client.Namespace, Name: w.Name}
	if uid := w.uid.Load(); uid != nil {
		subject.UID = *uid
	}
	return subject
}

// errUnusable marks a target that will never work as it is configured.
var errUnusable = errors.New("cannot be the TaskManager target")

// Observe reads the replica count. A target that can never work is reported, and the cluster taken to have none.
func (w *Workload) Observe(ctx context.Context, cluster *metrics.Cluster) error {
	w.seen, w.taskManagers = scale{}, slices.Clone(cluster.TaskManagers)
	current, err := w.read(ctx, cluster)
	cluster.Target = metrics.Target{Configured: !errors.Is(err, errUnusable), Choosy: w.Kind != statefulSet}
	if err != nil {
		return fmt.Errorf("%s: %w", w, err)
	}
	if w.Kind == statefulSet {
		members, err := w.members(ctx, current.Status.Selector)
		if err != nil {
			return err
		}
		// Pods that are left over from an earlier shrink go anyway.
		leftOver := len(fromOrdinal(slices.Clone(members), current.Spec.Replicas, current.Spec.Replicas))
		for _, m := range fromOrdinal(members, current.Spec.Replicas, 0)[leftOver:] {
			for _, tm := range m.taskManagers {
				cluster.Target.NextToGo = append(cluster.Target.NextToGo, tm.ID)
			}
		}
	}
	w.seen = current
	w.uid.Store(&current.Metadata.UID)
	cluster.Target.Replicas = metrics.Some(current.Spec.Replicas)
	return nil
}

func (w *Workload) read(ctx context.Context, cluster *metrics.Cluster) (scale, error) {
	switch {
	case cluster.Elastic:
		return scale{}, fmt.Errorf("%w: %s", errUnusable, nativeNeedsNone)
	case w.Kind == flinkDeployment:
		return w.readFlinkDeployment(ctx)
	}
	return kube.Get[scale](ctx, w.client, resources[w.Kind].Scale(), w.Name)
}

// Scale sets the replica count, unless someone has changed it since Observe.
// It refuses a shrink that would take a TaskManager that may run tasks and is not in remove.
func (w *Workload) Scale(ctx context.Context, count int, remove []string) error {
	if w.seen.Status.Selector == "" {
		return fmt.Errorf("%s is not scaled while it cannot be read", w)
	}
	from := w.seen.Spec.Replicas
	if count == from {
		return nil
	}
	if count < from {
		if err := w.prepareShrink(ctx, count, remove); err != nil {
			return fmt.Errorf("%s stays at %d replicas: %w", w, from, err)
		}
	}
	if err := w.setReplicas(ctx, from, count); err != nil {
		return fmt.Errorf("scaling %s from %d to %d: %w", w, from, count, err)
	}
	w.seen.Spec.Replicas, w.seen.unset = count, false
	return nil
}

func (w *Workload) setReplicas(ctx context.Context, from, to int) error {
	resource := resources[w.Kind].Scale()
	if w.seen.unset || from == 0 {
		// The field is absent, so there is nothing to test.
		var patch struct {
			Spec struct {
				Replicas int `json:"replicas"`
			} `json:"spec"`
		}
		patch.Spec.Replicas = to
		return kube.Patch(ctx, w.client, resource, w.Name, types.MergePatchType, patch)
	}
	// A resourceVersion would also conflict with every pod that turns ready; this compares only the count.
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value int    `json:"value"`
	}
	err := kube.Patch(ctx, w.client, resource, w.Name, types.JSONPatchType,
		[]operation{{"test", "/spec/replicas", from}, {"replace", "/spec/replicas", to}})
	if apierrors.IsInvalid(err) {
		return fmt.Errorf("someone else may just have changed the count: %w", err)
	}
	return err
}
