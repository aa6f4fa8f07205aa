package kube

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flinkscaler/flinkscaler/flinkrest"
)

// Name gives a name that may take a request to find, and so may not be known yet.
type Name func(ctx context.Context) (string, error)

// Fixed is a name known from the start.
func Fixed(name string) Name {
	return func(context.Context) (string, error) { return name, nil }
}

// remembered keeps the first answer that is no error.
func (find Name) remembered() Name {
	var found atomic.Pointer[string]
	return func(ctx context.Context) (string, error) {
		if found.Load() == nil {
			name, err := find(ctx)
			if err != nil {
				return "", err
			}
			found.CompareAndSwap(nil, &name)
		}
		return *found.Load(), nil
	}
}

// JobManagerConfig fetches the JobManager's configuration.
type JobManagerConfig func(context.Context) (flinkrest.Settings, error)

// FlinkDeployment is the cluster's kubernetes.cluster-id, which the operator sets to its resource's name. It may be empty.
func (fetch JobManagerConfig) FlinkDeployment() Name {
	return Name(func(ctx context.Context) (string, error) {
		config, err := fetch(ctx)
		return config.Get("kubernetes.cluster-id"), err
	}).remembered()
}

// ClusterID is the Flink cluster's id. One that has none goes by its TaskManager target, or else,
// without high availability, by the JobManager's host name.
func (fetch JobManagerConfig) ClusterID(target string) Name {
	return Name(func(ctx context.Context) (string, error) {
		config, err := fetch(ctx)
		if err != nil {
			return "", fmt.Errorf("asking the JobManager for its cluster id: %w", err)
		}
		host := config.Get("jobmanager.rpc.address")
		standbys := !strings.EqualFold(cmp.Or(config.Get("high-availability.type", "high-availability"), "none"), "none")
		if standbys || host == "localhost" || net.ParseIP(host) != nil {
			host = "" // two JobManagers of one cluster would disagree, and two clusters could agree
		}
		if id := cmp.Or(config.Get("kubernetes.cluster-id", "high-availability.cluster-id"), target, host); id != "" {
			return id, nil
		}
		return "", errors.New("the JobManager's configuration has no kubernetes.cluster-id: set FLINKSCALER_CLUSTER_ID")
	}).remembered()
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// Objects turns a cluster id into the name of its Lease and ConfigMap.
func (clusterID Name) Objects() Name {
	return func(ctx context.Context) (string, error) {
		id, err := clusterID(ctx)
		name := "flinkscaler-" + id
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			// The digest keeps apart two ids that differ only in what a name cannot hold.
			plain := strings.Trim(notInNames.ReplaceAllString(strings.ToLower(name), "-"), "-")
			name = fmt.Sprintf("%.200s-%.4x", plain, sha256.Sum256([]byte(id)))
		}
		return name, err
	}
}
