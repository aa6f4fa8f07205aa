package targets

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/flinkscaler/flinkscaler/scaler/kube"
)

const nativeNeedsNone = "in native mode Flink starts and stops its own TaskManagers, so unset FLINKSCALER_TASKMANAGERS"

// readFlinkDeployment reads the resource itself: it tells the mode, and its scale gives 500 until replicas have been set.
func (w *Workload) readFlinkDeployment(ctx context.Context) (current scale, err error) {
	object, err := kube.Get[kube.OperatorObject](ctx, w.client, kube.FlinkDeployments, w.Name)
	switch {
	case err != nil:
		return current, err
	case !strings.EqualFold(object.Spec.Mode, "standalone"):
		return current, fmt.Errorf("%w: %s", errUnusable, nativeNeedsNone)
	case !strings.EqualFold(object.Spec.Settings().Get("scheduler-mode"), "reactive"):
		return current, fmt.Errorf("%w: outside scheduler-mode reactive the operator redeploys the job at each change of replicas, "+
			"so set FLINKSCALER_TASKMANAGERS to deployment/%s-taskmanager", errUnusable, w.Name)
	}
	current.Metadata.UID = object.Metadata.UID
	current.Status.Selector = "app=" + w.Name + ",component=taskmanager"
	current.Spec.Replicas = cmp.Or(object.Spec.TaskManager.Replicas, object.Status.TaskManager.Replicas)
	current.unset = object.Spec.TaskManager.Replicas == 0
	if current.Spec.Replicas == 0 {
		return scale{}, fmt.Errorf("the operator has not yet reported a TaskManager count for %s", w.Name)
	}
	return current, nil
}
