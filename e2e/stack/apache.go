//go:build e2e

package stack

import (
	"context"
	"embed"
	"errors"
	"path/filepath"
	"slices"
)

const (
	apacheRelease = "1.10.0"
	apacheLive    = "org.apache.flink.autoscaler.Live"
)

//go:embed apache
var apacheHost embed.FS

// FetchApache returns the class path of the Apache autoscaler's library, with the hosts in the apache folder.
func FetchApache(ctx context.Context) (string, error) {
	jars, err := FetchJars(ctx, "apache-"+apacheRelease, "org.apache.flink:flink-autoscaler:"+apacheRelease,
		"org.apache.flink:flink-clients:1.19.1", "org.slf4j:slf4j-simple:1.7.36")
	if err != nil {
		return "", err
	}
	// The autoscaler's jar replaces a few of Flink's REST classes, so it goes first.
	classPath := filepath.Join(jars, "flink-autoscaler-"+apacheRelease+".jar") + ":" + filepath.Join(jars, "*")
	host, err := buildJar(ctx, "apache-host-"+apacheRelease, apacheHost, classPath, apacheLive, "apache")
	return host + ":" + classPath, err
}

// Apache is a running Apache autoscaler. It reaches Flink through a Proxy of its own.
type Apache struct {
	*Process
	Proxy *Proxy
}

// StartApache lets the Apache autoscaler scale the job of that name. Options are key=value, without "job.autoscaler.".
func (s *Stack) StartApache(ctx context.Context, flinkURL, job string, options []string) (*Apache, error) {
	classPath, err := FetchApache(ctx)
	if err != nil {
		return nil, err
	}
	a := &Apache{}
	if a.Proxy, err = s.StartProxy(flinkURL); err != nil {
		return nil, err
	}
	args := slices.Concat(s.java("256m"), []string{
		"-Xms16m", "-Dorg.slf4j.simpleLogger.showDateTime=true", "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss",
		"-Dorg.slf4j.simpleLogger.showShortLogName=true", "-cp", classPath, apacheLive, a.Proxy.URL, job,
	}, options)
	a.Process, err = s.StartReady(ctx, Command{Name: job, Args: args}, func() error {
		if a.Proxy.Reads() == 0 {
			return errors.New("it has not asked Flink anything")
		}
		return nil
	})
	return a, err
}
