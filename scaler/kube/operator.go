package kube

import (
	"encoding/json"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics/flink"
)

// FlinkDeployments is the Flink operator's resource for a cluster.
var FlinkDeployments = Resource{Group: "flink.apache.org", Version: "v1beta1", Plural: "flinkdeployments"}

var flinkSessionJobs = Resource{Group: "flink.apache.org", Version: "v1beta1", Plural: "flinksessionjobs"}

// OperatorObject is a FlinkDeployment or a FlinkSessionJob.
type OperatorObject struct {
	Metadata struct{ UID types.UID }
	Spec     operatorSpec
	Status   struct {
		TaskManager          struct{ Replicas int }
		JobStatus            jobStatus
		ReconciliationStatus struct{ LastReconciledSpec string }
	}
}

type operatorSpec struct {
	Mode               string
	FlinkConfiguration map[string]json.RawMessage
	TaskManager        struct{ Replicas int }
	// Job is nil for a session cluster.
	Job *struct{}
	// DeploymentName is a session job's cluster.
	DeploymentName string
}

type jobStatus struct{ JobID, JobName string }

// Settings is the spec's flinkConfiguration, with nested keys joined by dots.
func (s operatorSpec) Settings() flinkrest.Settings {
	settings := flinkrest.Settings{}
	flatten(settings, "", s.FlinkConfiguration)
	return settings
}

func flatten(into flinkrest.Settings, prefix string, nested map[string]json.RawMessage) {
	for key, value := range nested {
		var deeper map[string]json.RawMessage
		if json.Unmarshal(value, &deeper) == nil {
			flatten(into, prefix+key+".", deeper)
		} else {
			into[prefix+key] = strings.Trim(string(value), `"`)
		}
	}
}

// autoscaled reports whether the operator's autoscaler scales the object, whose settings lie over those of its cluster.
// The operator's own defaults cannot be read, so where the settings are silent it goes by what that autoscaler has done.
func (o *OperatorObject) autoscaled(cluster *OperatorObject) bool {
	settings := cluster.Spec.Settings()
	maps.Copy(settings, o.Spec.Settings())
	return flink.ApacheAutoscaler(settings, o.overridden())
}

// overridden finds parallelisms that are deployed and not in the spec: the autoscaler adds its own only to the operator's copy.
func (o *OperatorObject) overridden() bool {
	const key = "pipeline.jobvertex-parallelism-overrides"
	var deployed struct{ Spec operatorSpec }
	if json.Unmarshal([]byte(o.Status.ReconciliationStatus.LastReconciledSpec), &deployed) != nil {
		return false // nothing has been deployed yet
	}
	overrides := deployed.Spec.Settings().Get(key)
	return overrides != "" && overrides != o.Spec.Settings().Get(key)
}
