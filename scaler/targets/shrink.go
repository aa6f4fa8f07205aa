package targets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/kube"
)

// goesFirst is the lowest deletion cost that there is.
var goesFirst = strconv.Itoa(math.MinInt32)

// deletionCost is a pod's annotations. In a patch, nil removes the annotation.
type deletionCost struct {
	Cost *string `json:"controller.kubernetes.io/pod-deletion-cost"`
}

// worth ranks the pods: the lowest should go first.
type worth int

const (
	named worth = iota
	unregistered
	idle
	busy
)

func (m member) worth(remove []string) worth {
	isNamed := func(tm metrics.TaskManager) bool { return slices.Contains(remove, tm.ID) }
	needed := func(tm metrics.TaskManager) bool { return tm.RunsTasks.Or(true) && !isNamed(tm) }
	switch {
	case m.suspect || slices.ContainsFunc(m.taskManagers, needed):
		return busy
	case slices.ContainsFunc(m.taskManagers, isNamed):
		return named
	case len(m.taskManagers) == 0:
		return unregistered
	}
	return idle
}

// prepareShrink works out which pods Kubernetes will remove, and steers it where it can be steered.
func (w *Workload) prepareShrink(ctx context.Context, count int, remove []string) error {
	members, err := w.members(ctx, w.seen.Status.Selector)
	if err != nil {
		return err
	}
	if w.Kind == statefulSet {
		return harmless(fromOrdinal(members, w.seen.Spec.Replicas, count), remove)
	}
	members = slices.DeleteFunc(members, member.gone)
	surplus := max(len(members)-count, 0)
	if slices.ContainsFunc(members, func(m member) bool { return m.Metadata.Labels != members[0].Metadata.Labels }) {
		return errors.New("during a rollout Kubernetes does not let us choose the pods")
	}
	slices.SortStableFunc(members, func(a, b member) int {
		return cmp.Or(cmp.Compare(a.health(), b.health()), cmp.Compare(a.worth(remove), b.worth(remove)))
	})
	if err := harmless(members[:surplus], remove); err != nil {
		return err
	}
	return w.mark(ctx, members, surplus)
}

func harmless(leaving []member, remove []string) error {
	for _, m := range leaving {
		switch {
		case m.suspect:
			return fmt.Errorf("pod %s may run tasks, as not every TaskManager can be traced to its pod: set taskmanager.resource-id to the pod's name",
				m.Metadata.Name)
		case m.worth(remove) == busy:
			return fmt.Errorf("pod %s runs tasks, and Kubernetes would remove it", m.Metadata.Name)
		}
	}
	return nil
}

// mark gives the first members the lowest deletion cost, and takes it from any other that an earlier attempt left it on.
func (w *Workload) mark(ctx context.Context, members []member, leaving int) error {
	changed := false
	for i, m := range members {
		cost := m.Metadata.Annotations.Cost
		if marked := cost != nil && *cost == goesFirst; marked == (i < leaving) {
			continue
		}
		var patch struct {
			Metadata struct {
				Annotations deletionCost `json:"annotations"`
			} `json:"metadata"`
		}
		if i < leaving {
			patch.Metadata.Annotations.Cost = &goesFirst
		}
		if err := kube.Patch(ctx, w.client, pods, m.Metadata.Name, types.MergePatchType, patch); err != nil {
			return fmt.Errorf("setting the deletion cost of pod %s: %w", m.Metadata.Name, err)
		}
		changed = true
	}
	if changed {
		select {
		case <-ctx.Done():
		case <-time.After(w.settle):
		}
	}
	return ctx.Err()
}
