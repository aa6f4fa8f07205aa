package targets

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/kube"
)

var pods = kube.Resource{Version: "v1", Plural: "pods"}

type pod struct {
	Metadata struct {
		Name              string
		GenerateName      string
		DeletionTimestamp string
		Labels            struct {
			Template string `json:"pod-template-hash"`
		}
		Annotations deletionCost
	}
	Spec   struct{ NodeName string }
	Status struct {
		Phase      string
		PodIPs     []podIP
		Conditions []condition
	}
}

type (
	podIP     struct{ IP string }
	condition struct{ Type, Status string }
)

// member is a pod of the workload, with the TaskManagers that have registered from it.
// There are two for a while after its container has restarted.
type member struct {
	pod
	taskManagers []metrics.TaskManager
	// suspect is set on a pod that might run a busy TaskManager that could not be traced to any pod.
	suspect bool
}

func (w *Workload) members(ctx context.Context, selector string) ([]member, error) {
	list, err := kube.List[pod](ctx, w.client, pods, selector)
	if err != nil {
		return nil, fmt.Errorf("listing the pods of %s: %w", w, err)
	}
	return slices.DeleteFunc(match(list, w.taskManagers), w.foreign), nil
}

// foreign finds the pods of another workload that carry the same labels, as two clusters made from one manifest do.
func (w *Workload) foreign(m member) bool {
	if w.Kind == statefulSet {
		set, _ := m.ordinal()
		return set != w.Name
	}
	name := w.PodOwner().Name
	// A Deployment can adopt a ReplicaSet of any name, so a pod that may run one of our TaskManagers counts.
	return m.Metadata.GenerateName != name+"-"+m.Metadata.Labels.Template+"-" && len(m.taskManagers) == 0 && !m.suspect
}

// match traces each TaskManager to its pod: by its id, or else by its host name or IP address.
func match(list []pod, taskManagers []metrics.TaskManager) []member {
	members := make([]member, len(list))
	known := map[string][]*member{}
	for i, p := range list {
		members[i].pod = p
		known[p.Metadata.Name] = append(known[p.Metadata.Name], &members[i])
		if p.ended() {
			continue // its address may belong to another pod by now
		}
		for _, address := range p.Status.PodIPs {
			dashed := strings.ReplaceAll(address.IP, ".", "-") // as in 10-0-0-1.flink.pod.cluster.local
			known[address.IP], known[dashed] = append(known[address.IP], &members[i]), append(known[dashed], &members[i])
		}
	}
	untraced := false
	for _, tm := range taskManagers {
		address := strings.Trim(tm.Address, "[]")
		host, _, _ := strings.Cut(address, ".")
		keys := []string{tm.ID, address, host}
		// Pods on the host's network share an address, which then tells nothing.
		if i := slices.IndexFunc(keys, func(key string) bool { return len(known[key]) == 1 }); i >= 0 {
			m := known[keys[i]][0]
			m.taskManagers = append(m.taskManagers, tm)
		} else if tm.RunsTasks.Or(true) {
			untraced = true
		}
	}
	for i, m := range members {
		members[i].suspect = untraced && len(m.taskManagers) == 0 && m.Status.Phase != "Pending"
	}
	return members
}

// gone is set for a pod that its workload no longer counts.
func (p pod) gone() bool { return p.Metadata.DeletionTimestamp != "" || p.ended() }

func (p pod) ended() bool { return p.Status.Phase == "Succeeded" || p.Status.Phase == "Failed" }

// health is the part of a ReplicaSet's order that no deletion cost overrides: the lowest goes first.
func (p pod) health() int {
	switch {
	case p.Spec.NodeName == "":
		return 0
	case p.Status.Phase == "Pending":
		return 1
	case p.Status.Phase != "Running":
		return 2
	case !slices.Contains(p.Status.Conditions, condition{"Ready", "True"}):
		return 3
	}
	return 4
}
