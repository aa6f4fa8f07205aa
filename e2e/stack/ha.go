//go:build e2e

package stack

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// NewHAFlink starts a ZooKeeper, and prepares that many JobManagers of one cluster, each on its own
// ports. A TaskManager started from any of them finds the leader.
func (s *Stack) NewHAFlink(ctx context.Context, opts FlinkOptions, jobManagers int) ([]*Flink, error) {
	port := s.FreePort()
	config := map[string]string{
		"high-availability.type":             "zookeeper",
		"high-availability.zookeeper.quorum": Loopback(port),
		"high-availability.storageDir":       "file://" + filepath.Join(s.Data, "ha"),
	}
	maps.Copy(config, opts.Config)
	opts.Config = config
	members := make([]*Flink, jobManagers)
	for i := range members {
		var err error
		if members[i], err = s.NewFlink(ctx, opts); err != nil {
			return nil, err
		}
	}
	return members, members[0].startZooKeeper(ctx, port)
}

// startZooKeeper runs the server that is part of Flink's own jar, with the tick of Flink's zoo.cfg.
func (f *Flink) startZooKeeper(ctx context.Context, port int) error {
	config := filepath.Join(f.stack.Dir, "zoo.cfg")
	err := writeSettings(config, "=", map[string]string{
		"tickTime":           "2000",
		"dataDir":            filepath.Join(f.stack.Data, "zookeeper"),
		"clientPortAddress":  "127.0.0.1",
		"clientPort":         strconv.Itoa(port),
		"admin.enableServer": "false",
	})
	if err != nil {
		return err
	}
	command := f.Java("zookeeper", "org.apache.flink.shaded.zookeeper3.org.apache.zookeeper.server.ZooKeeperServerMain", config)
	command.Args = slices.Insert(command.Args, 1, "-Dzookeeper.jmx.log4j.disable=true")
	_, err = f.stack.StartReady(ctx, command, func() error { return listens(Loopback(port)) })
	return err
}

// StartMember starts one JobManager of an HA cluster, with a log of its own. It returns at once,
// since a JobManager answers only while the cluster has a leader.
func (f *Flink) StartMember() (*Process, error) {
	command := f.JobManagerCommand()
	command.Name = f.memberName()
	return f.stack.Start(command)
}

// Terms counts the times that this JobManager has become the leader. Flink's REST API does not tell who leads.
func (f *Flink) Terms() (int, error) {
	log, err := os.ReadFile(filepath.Join(f.stack.Dir, f.memberName()+".log"))
	return bytes.Count(log, []byte(f.URL+" was granted leadership")), err
}

func (f *Flink) memberName() string { return "jobmanager-" + strconv.Itoa(f.restPort) }
