// Package apacheimport turns the settings of the Apache Flink autoscaler into a policy.
package apacheimport

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/policies/yamlfile"
)

const (
	optionPrefix    = "job.autoscaler."
	kindDeployment  = "FlinkDeployment"
	kindSessionJob  = "FlinkSessionJob"
	mostSessionJobs = 200
)

// document is the part of the policy format that an import can fill.
type document struct {
	APIVersion   string `yaml:"apiVersion"`
	TaskManagers budget `yaml:"taskManagers"`
	Defaults     rule   `yaml:"defaults"`
	Jobs         []rule `yaml:"jobs"`
}

type budget struct {
	MaxCores  float64        `yaml:"maxCores,omitempty"`
	MaxMemory yamlfile.Bytes `yaml:"maxMemory,omitempty"`
}

type rule struct {
	Match              string `yaml:"match,omitempty"`
	policies.Overrides `yaml:",inline"`
	Freezes            []freeze `yaml:"freezes"`
}

// check returns the document as a policy file, or what is wrong with it.
func (d document) check() ([]byte, error) {
	d.APIVersion = policies.APIVersion
	text, err := yamlfile.Encode(d)
	if err == nil {
		_, err = policies.Parse("the imported policy", text)
	}
	return text, err
}

// File writes the policy for the settings in a file, or in stdin for the path "-".
func File(out io.Writer, stdin io.Reader, path string) error {
	data, err := yamlfile.ReadArgument(path, stdin)
	if err != nil {
		return err
	}
	policy, err := Convert(path, data)
	if err == nil {
		_, err = out.Write(policy)
	}
	return err
}

// Convert returns a valid policy file. Comments at its top say what became of each setting.
func Convert(name string, data []byte) ([]byte, error) {
	sources, err := readSources(name, data)
	if err == nil {
		err = buried(name, sources)
	}
	if err != nil {
		return nil, err
	}
	cluster, jobs, err := split(name, sources)
	if err != nil {
		return nil, err
	}
	defaults := translate(name, settingsOf(cluster), nil)
	imported := document{TaskManagers: defaults.budget, Defaults: defaults.rule}
	mistakes, found := defaults.mistakes, len(defaults.settings)
	var notes bytes.Buffer
	defaults.writeNotes(&notes)
	for _, job := range jobs {
		t := translate(name, settingsOf(job.options), defaults)
		if len(t.settings) == 0 {
			continue
		}
		t.rule.Match = job.name
		for _, o := range job.options {
			if o.key == "pipeline.name" {
				t.rule.Match = o.value
			}
		}
		imported.Jobs = append(imported.Jobs, t.rule)
		mistakes, found = append(mistakes, t.mistakes...), found+len(t.settings)
		fmt.Fprintf(&notes, "#\n# FlinkSessionJob %q. Check that its match is the job's name in Flink's UI.\n", job.name)
		t.writeNotes(&notes)
	}
	switch {
	case len(mistakes) > 0:
		slices.SortStableFunc(mistakes, func(a, b yamlfile.Mistake) int { return a.Line - b.Line })
		return nil, mistakes
	case found == 0:
		return nil, fmt.Errorf("%s has no job.autoscaler.* settings; give a Flink configuration file, a ConfigMap or a FlinkDeployment", name)
	}
	text, err := imported.check()
	if err != nil {
		return nil, err
	}
	const opening = "# Imported from the Apache autoscaler's settings. Turn that autoscaler off before this policy acts.\n" +
		"# If flinkscaler is to scale the TaskManagers too, add taskManagers.max.\n"
	return slices.Concat([]byte(opening), notes.Bytes(), []byte("\n"), text), nil
}

// split returns the cluster's options, those of its FlinkDeployment last so that they win, and its session jobs.
func split(name string, sources []source) (cluster []option, jobs []source, err error) {
	var deployment source
	for _, s := range sources {
		switch {
		case s.kind == kindSessionJob && len(jobs) == mostSessionJobs:
			return nil, nil, yamlfile.MistakeAt(name, s.at, "a file holds at most %d FlinkSessionJobs", mostSessionJobs)
		case s.kind == kindSessionJob:
			jobs = append(jobs, s)
		case s.kind != kindDeployment:
			cluster = append(cluster, s.options...)
		case deployment.kind != "":
			return nil, nil, yamlfile.MistakeAt(name, s.at, "a policy is for one cluster, but FlinkDeployment %q follows %q; import each by itself", s.name, deployment.name)
		default:
			deployment = s
		}
	}
	return append(cluster, deployment.options...), jobs, nil
}
