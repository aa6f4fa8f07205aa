package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
)

const rivalsEvery = 30 * time.Second

var autoscalers = Resource{Group: "autoscaling", Version: "v2", Plural: "horizontalpodautoscalers"}

// Workload names an object that can be scaled.
type Workload struct{ Kind, Name string }

// Rivals finds another autoscaler of the cluster: a HorizontalPodAutoscaler, through which KEDA works too,
// or the operator's own, whose settings the operator keeps from the JobManager.
type Rivals struct {
	Client *Client
	// FlinkDeployment is the name that the cluster's would have; empty for a cluster that can have none.
	FlinkDeployment Name
	// Target is zero when there is none.
	Target Workload

	hpa, operator string
	// sessionJobs are those that the operator's autoscaler scales.
	sessionJobs []jobStatus
	readAt      time.Time
	fault       error
}

// Needs lists the permission to look for an HPA, which without a target of our own is too rare to wait for.
// Whether the operator runs the cluster is not known before the JobManager is up, so Enrich names the permissions for that.
func (r *Rivals) Needs(context.Context) ([]Permission, error) {
	return []Permission{{Verb: "list", Resource: autoscalers, Optional: r.Target == Workload{}}}, nil
}

// Enrich names the rival in the snapshot. Where the API server does not answer, its last answer stands.
func (r *Rivals) Enrich(ctx context.Context, snapshot *metrics.Snapshot, _ *policies.Policy, request metrics.Request) error {
	if !request.Hurry && (r.fault != nil || snapshot.At.Sub(r.readAt).Abs() >= rivalsEvery) {
		name, err := r.FlinkDeployment(ctx)
		if err == nil {
			err = errors.Join(r.findHPA(ctx, name), r.findOperators(ctx, name))
		}
		r.readAt, r.fault = snapshot.At, err
	}
	snapshot.Cluster.Rival = cmp.Or(r.hpa, r.operator)
	for i := range snapshot.Jobs {
		// The name covers a job that has been submitted again since the last look.
		job := &snapshot.Jobs[i]
		if slices.ContainsFunc(r.sessionJobs, func(s jobStatus) bool { return s.JobID == job.ID || s.JobName != "" && s.JobName == job.Name }) {
			job.Setup.ApacheAutoscaler = true
		}
	}
	return r.fault
}

func (r *Rivals) findHPA(ctx context.Context, flinkDeployment string) error {
	list, err := List[struct {
		Metadata struct{ Name string }
		Spec     struct{ ScaleTargetRef Workload }
	}](ctx, r.Client, autoscalers, "")
	if err != nil {
		return fmt.Errorf("looking for a HorizontalPodAutoscaler: %w", err)
	}
	r.hpa = ""
	for _, hpa := range list {
		scaled := hpa.Spec.ScaleTargetRef
		if pods := scaled.PodOwner(); pods == r.Target.PodOwner() || pods == (Workload{"FlinkDeployment", flinkDeployment}).PodOwner() {
			r.hpa = fmt.Sprintf("the HorizontalPodAutoscaler %s on %s %s", hpa.Metadata.Name, scaled.Kind, scaled.Name)
		}
	}
	return nil
}

// PodOwner knows that the operator runs the TaskManagers of FlinkDeployment NAME as Deployment NAME-taskmanager.
func (w Workload) PodOwner() Workload {
	if w.Kind == "FlinkDeployment" {
		return Workload{"Deployment", w.Name + "-taskmanager"}
	}
	return w
}

func (r *Rivals) findOperators(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	cluster, err := Get[OperatorObject](ctx, r.Client, FlinkDeployments, name)
	absent := apierrors.IsNotFound(err)
	if err != nil && !absent {
		return fmt.Errorf("checking that the operator's autoscaler is off: %w", err)
	}
	r.operator = ""
	if cluster.autoscaled(&cluster) {
		r.operator = "the Apache autoscaler (job.autoscaler.enabled, for FlinkDeployment " + name + ")"
	}
	if absent || cluster.Spec.Job != nil {
		r.sessionJobs = nil
		return nil
	}
	return r.findSessionJobs(ctx, name, &cluster)
}

func (r *Rivals) findSessionJobs(ctx context.Context, name string, cluster *OperatorObject) error {
	jobs, err := List[OperatorObject](ctx, r.Client, flinkSessionJobs, "")
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("checking that the operator's autoscaler is off for each FlinkSessionJob: %w", err)
	}
	r.sessionJobs = nil
	for _, job := range jobs {
		if job.Spec.DeploymentName == name && job.autoscaled(cluster) {
			r.sessionJobs = append(r.sessionJobs, job.Status.JobStatus)
		}
	}
	return nil
}
