// Package doctor tells, without writing anything, whether each job can be scaled, what stands in the way,
// and what size it needs now.
package doctor

import (
	"context"
	"errors"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler"
)

// Doctor examines one cluster.
type Doctor struct {
	Watch
	Client *flinkrest.Client
	// Permissions describes the Kubernetes permissions that are missing, and whether acting requires one of them.
	// It is nil outside Kubernetes.
	Permissions func(ctx context.Context) (missing string, required bool, err error)
	// History is nil without a Prometheus.
	History scaler.History
}

// examination is what the checks look at.
type examination struct {
	*Survey
	policy   *policies.Policy
	settings flinkrest.Settings
	// network is the used share of the network buffers on the fullest TaskManager.
	network metrics.Maybe[float64]
}

// patient is one job under examination.
type patient struct {
	*Job
	cluster    *examination
	rules      *policies.Job
	checkpoint flinkrest.CheckpointConfig
	failures   []flinkrest.Failure
}

func (p *patient) off() bool { return p.rules.Mode == policies.ModeOff }

// Examine fails only when the cluster cannot be read. What is wrong with it is in the report.
func (d Doctor) Examine(ctx context.Context) (*Report, error) {
	d.Sized = true
	survey, err := d.Run(ctx)
	if err != nil {
		return nil, err
	}
	e := &examination{Survey: survey, policy: d.Policy, network: d.networkUse(ctx)}
	if e.policy == nil {
		e.policy = policies.Default()
	}
	if e.settings, err = d.Client.JobManagerConfig(ctx); err != nil {
		return nil, err
	}
	report := &Report{FlinkURL: d.Client.URL(), TaskManagers: len(survey.Cluster.TaskManagers), Jobs: []JobReport{}}
	if version := survey.Cluster.Version; version != (metrics.Version{}) {
		report.FlinkVersion = version.String()
	}
	report.Cluster = append(e.checks(d.Policy != nil), d.checkPermissions(ctx))
	report.Cluster = append(report.Cluster, d.checkHistory(ctx, e)...)
	for i := range survey.Jobs {
		p := &patient{Job: &survey.Jobs[i], cluster: e, rules: e.policy.Job(survey.Jobs[i].Name)}
		err := d.readDetails(ctx, p)
		checks := p.checks()
		if err != nil {
			checks = append(checks, warn("details", "the job's failures or checkpoint settings could not be read: "+err.Error(), ""))
		}
		report.Jobs = append(report.Jobs, JobReport{
			Name: p.Name, ID: p.ID, Off: p.off(), Checks: checks, Size: p.Status.Size, Needed: p.Status.Needed,
			ArrivalRate: p.Status.ArrivalRate, Capacity: p.Status.Capacity, LagSeconds: p.Status.LagSeconds,
		})
	}
	return report, nil
}

func (d Doctor) readDetails(ctx context.Context, p *patient) error {
	if p.off() {
		return nil
	}
	var failuresErr, configErr error
	p.failures, failuresErr = d.Client.Failures(ctx, p.ID)
	if p.Setup.CheckpointInterval.Value > 0 {
		p.checkpoint, configErr = d.Client.CheckpointConfig(ctx, p.ID)
	}
	return errors.Join(failuresErr, configErr)
}

func (d Doctor) networkUse(ctx context.Context) metrics.Maybe[float64] {
	const used, total = "Status.Shuffle.Netty.UsedMemorySegments", "Status.Shuffle.Netty.TotalMemorySegments"
	values, err := d.Client.TaskManagerMetrics(ctx, []string{used, total})
	if err != nil || !values[used].Max.Known || values[total].Max.Value <= 0 {
		return metrics.Maybe[float64]{}
	}
	return metrics.Some(values[used].Max.Value / values[total].Max.Value)
}

func (d Doctor) checkPermissions(ctx context.Context) Check {
	const name = "permissions"
	if d.Permissions == nil {
		return pass(name, "none are needed, as Kubernetes is not in use here; run doctor in the sidecar's pod to check its own")
	}
	switch missing, required, err := d.Permissions(ctx); {
	case err != nil:
		return fail(name, err.Error(), "make the Kubernetes API server reachable for the sidecar")
	case required:
		return fail(name, missing, "")
	case missing != "":
		return warn(name, missing, "")
	}
	return pass(name, "Kubernetes allows all that the sidecar needs")
}
