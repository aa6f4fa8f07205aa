package jobmodel

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies/yamlfile"
)

const apiVersion = "flinkscaler/v1"

// jobFile is a job model as it is written.
type jobFile struct {
	APIVersion  string     `yaml:"apiVersion"`
	Name        string     `yaml:"name"`
	Flink       release    `yaml:"flink"`
	Deployment  Deployment `yaml:"deployment"`
	PeakRate    float64    `yaml:"peakRate,omitempty"`
	TaskManager struct {
		Slots     int            `yaml:"slots"`
		CPU       float64        `yaml:"cpu"`
		Memory    yamlfile.Bytes `yaml:"memory"`
		StartTime time.Duration  `yaml:"startTime"`
	} `yaml:"taskManager"`
	Checkpoint struct {
		Interval time.Duration `yaml:"interval"`
		Duration time.Duration `yaml:"duration"`
	} `yaml:"checkpoint"`
	RestartTime time.Duration     `yaml:"restartTime"`
	Noise       yamlfile.Fraction `yaml:"noise,omitempty"`
	Vertices    []vertexFile      `yaml:"vertices"`
}

type vertexFile struct {
	Name           string             `yaml:"name"`
	Partitions     int                `yaml:"partitions,omitempty"`
	Share          *yamlfile.Fraction `yaml:"share"`
	Inputs         []inputFile        `yaml:"inputs"`
	Capacity       float64            `yaml:"capacity"`
	Selectivity    *float64           `yaml:"selectivity"`
	Scaling        *float64           `yaml:"scaling"`
	MaxParallelism int                `yaml:"maxParallelism,omitempty"`
	HotKeyShare    yamlfile.Fraction  `yaml:"hotKeyShare,omitempty"`
	Limit          float64            `yaml:"limit,omitempty"`
	CPU            *float64           `yaml:"cpu"`
	SlotGroup      string             `yaml:"slotGroup,omitempty"`
	Parallelism    int                `yaml:"parallelism,omitempty"`
}

type inputFile struct {
	From  string             `yaml:"from"`
	Ship  Ship               `yaml:"ship"`
	Share *yamlfile.Fraction `yaml:"share"`
}

// KeyHint recognises a policy given in place of a job model.
func (*jobFile) KeyHint(key string) string {
	if key == "defaults" || key == "jobs" {
		return "it belongs in a policy, and this file is read as a job model"
	}
	return ""
}

// Values lists the kinds of deployment.
func (Deployment) Values() []string {
	return []string{string(Native), string(Standalone), string(Reactive)}
}

// Values lists the ship strategies.
func (Ship) Values() []string { return []string{string(Hash), string(Rebalance), string(Forward)} }

// release is a Flink version as a job model writes it.
type release struct{ metrics.Version }

var versionPattern = regexp.MustCompile(`^v?(\d{1,2})[._](\d{1,2})(?:[.-].*)?$`)

// UnmarshalText reads 1.20, 1.20.1 or the operator's v1_20.
func (v *release) UnmarshalText(text []byte) error {
	match := versionPattern.FindSubmatch(text)
	if match == nil {
		return fmt.Errorf(`%.40q is not a Flink version such as "1.20" or "2.2"`, text)
	}
	v.Major, _ = strconv.Atoi(string(match[1]))
	v.Minor, _ = strconv.Atoi(string(match[2]))
	return nil
}

// MarshalText writes the release line.
func (v release) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// Load reads and validates a job model. Its error lists every mistake, as file:line:column: message.
func Load(path string) (*Job, error) {
	data, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is Load for a file's content.
func Parse(name string, data []byte) (*Job, error) {
	var written jobFile
	file := yamlfile.Decode(name, data, &written)
	checker{file}.job(&written)
	if err := file.Err(); err != nil {
		return nil, err
	}
	return written.resolve(), nil
}

//go:embed builtin.yaml
var builtin []byte

// Builtin is a made-up job that goes with trace.Builtin.
func Builtin() *Job {
	job, err := Parse("builtin.yaml", builtin)
	if err != nil {
		panic(err) // The file is compiled in, and a test reads it.
	}
	return job
}

func (f *jobFile) resolve() *Job {
	tm := f.TaskManager
	job := &Job{
		Name: f.Name, Flink: f.Flink.Version, Deployment: f.Deployment, PeakRate: f.PeakRate,
		TaskManager: TaskManager{tm.Slots, tm.CPU, int64(tm.Memory), tm.StartTime},
		Checkpoint:  Checkpoint{f.Checkpoint.Interval, f.Checkpoint.Duration},
		RestartTime: f.RestartTime, Noise: float64(f.Noise),
	}
	index := map[string]int{}
	shared, unshared := f.shares()
	for i, written := range f.Vertices {
		index[written.Name] = i
		v := Vertex{
			Name: written.Name, Partitions: written.Partitions, Capacity: written.Capacity,
			Selectivity: orDefault(written.Selectivity, 1), Scaling: orDefault(written.Scaling, 1),
			MaxParallelism: cmp.Or(written.MaxParallelism, DefaultMaxParallelism),
			HotKeyShare:    float64(written.HotKeyShare), Limit: written.Limit, CPU: orDefault(written.CPU, DefaultCPU),
			SlotGroup: cmp.Or(written.SlotGroup, DefaultSlotGroup), Parallelism: written.Parallelism,
		}
		if v.IsSource() && unshared > 0 {
			v.Share = orDefault(written.Share, (1-shared)/float64(unshared))
		} else if v.IsSource() {
			v.Share = float64(*written.Share) / shared // Thirds are written as 0.33.
		}
		for _, input := range written.Inputs {
			v.Inputs = append(v.Inputs, Input{index[input.From], input.Ship, orDefault(input.Share, 1)})
		}
		job.Vertices = append(job.Vertices, v)
	}
	return job
}

// shares adds up the sources' shares, and counts the sources that state none.
func (f *jobFile) shares() (shared float64, unshared int) {
	for _, v := range f.Vertices {
		if len(v.Inputs) == 0 && v.Share == nil {
			unshared++
		} else if len(v.Inputs) == 0 {
			shared += float64(*v.Share)
		}
	}
	return shared, unshared
}

// Write writes a job model that Load reads back, leaving out what is at its default. It writes nothing if the job is invalid.
func Write(w io.Writer, job *Job) error {
	f := jobFile{
		APIVersion: apiVersion, Name: job.Name, Flink: release{job.Flink}, Deployment: job.Deployment,
		PeakRate: job.PeakRate, RestartTime: job.RestartTime, Noise: yamlfile.Fraction(job.Noise),
	}
	f.TaskManager.Slots, f.TaskManager.CPU = job.TaskManager.Slots, job.TaskManager.CPU
	f.TaskManager.Memory, f.TaskManager.StartTime = yamlfile.Bytes(job.TaskManager.MemoryBytes), job.TaskManager.StartTime
	f.Checkpoint.Interval, f.Checkpoint.Duration = job.Checkpoint.Interval, job.Checkpoint.Duration
	for _, v := range job.Vertices {
		written := vertexFile{
			Name: v.Name, Partitions: v.Partitions, Capacity: v.Capacity,
			Selectivity: unlessDefault(v.Selectivity, 1), Scaling: unlessDefault(v.Scaling, 1),
			MaxParallelism: v.MaxParallelism, HotKeyShare: yamlfile.Fraction(v.HotKeyShare),
			Limit: v.Limit, CPU: unlessDefault(v.CPU, DefaultCPU), Parallelism: v.Parallelism,
		}
		if v.SlotGroup != DefaultSlotGroup {
			written.SlotGroup = v.SlotGroup
		}
		if v.IsSource() {
			written.Share = unlessDefault(yamlfile.Fraction(v.Share), 1)
		}
		for _, input := range v.Inputs {
			written.Inputs = append(written.Inputs, inputFile{job.Vertices[input.From].Name, input.Ship, unlessDefault(yamlfile.Fraction(input.Share), 1)})
		}
		f.Vertices = append(f.Vertices, written)
	}
	data, err := yamlfile.Encode(f)
	if err != nil {
		return err
	}
	if _, err := Parse("job model", data); err != nil {
		return err
	}
	_, err = w.Write(data)
	return err
}

func orDefault[T ~float64](written *T, fallback float64) float64 {
	if written == nil {
		return fallback
	}
	return float64(*written)
}

func unlessDefault[T ~float64](value, fallback T) *T {
	if value == fallback {
		return nil
	}
	return &value
}
