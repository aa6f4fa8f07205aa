//go:build e2e

package sources

import (
	"bytes"
	"io"
	"maps"
	"math"
	"net"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy"
	"github.com/prometheus/common/model"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

// madeUp is a real Prometheus with made-up samples. They come by remote write, so no staleness marker ends a series.
type madeUp struct {
	url    string
	series map[model.Fingerprint]*model.SampleStream
}

func startMadeUp(t *testing.T) *madeUp {
	// One small server is no cluster, so it does not wait for the machine's lock.
	s := &stack.Stack{Dir: t.TempDir(), Data: t.TempDir()}
	t.Cleanup(s.Close)
	listener := e2etest.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	port := listener.Addr().(*net.TCPAddr).Port
	e2etest.Check(t, listener.Close())
	url := e2etest.Must(s.StartPrometheus(t.Context(), stack.PrometheusOptions{Port: port, ScrapeEvery: time.Minute, Args: []string{
		"--web.enable-remote-write-receiver", "--storage.tsdb.retention.time=90d", "--storage.tsdb.min-block-duration=60d", "--storage.tsdb.max-block-duration=60d",
	}}))(t)
	return &madeUp{url: url, series: map[model.Fingerprint]*model.SampleStream{}}
}

// add takes the samples of each series in the order of their times.
func (m *madeUp) add(name string, labels model.LabelSet, at time.Time, value float64) {
	metric := model.Metric(labels.Merge(model.LabelSet{model.MetricNameLabel: model.LabelValue("flink_taskmanager_job_task_" + name)}))
	id := metric.FastFingerprint()
	if m.series[id] == nil {
		m.series[id] = &model.SampleStream{Metric: metric}
	}
	m.series[id].Values = append(m.series[id].Values, model.SamplePair{Timestamp: model.Time(at.UnixMilli()), Value: model.SampleValue(value)})
}

func (m *madeUp) send(t *testing.T) {
	field := func(message []byte, number protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), content)
	}
	var request []byte
	for _, stream := range m.series {
		var series []byte
		for _, name := range slices.Sorted(maps.Keys(stream.Metric)) {
			series = field(series, 1, field(field(nil, 1, []byte(name)), 2, []byte(stream.Metric[name])))
		}
		for _, pair := range stream.Values {
			sample := protowire.AppendFixed64(protowire.AppendTag(nil, 1, protowire.Fixed64Type), math.Float64bits(float64(pair.Value)))
			series = field(series, 2, protowire.AppendVarint(protowire.AppendTag(sample, 2, protowire.VarintType), uint64(pair.Timestamp)))
		}
		request = field(request, 1, series)
	}
	response, err := http.Post(m.url+"/api/v1/write", "application/x-protobuf", bytes.NewReader(snappy.Encode(nil, request)))
	e2etest.Check(t, err)
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		t.Fatalf("remote write: %s %s", response.Status, e2etest.Must(io.ReadAll(response.Body))(t))
	}
}
