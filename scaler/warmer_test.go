package scaler

import (
	"context"
	"testing"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
)

type topicsAsked chan []string

func (asked topicsAsked) Arrivals(_ context.Context, job metrics.Job) (Arrivals, error) {
	asked <- job.Vertices[0].Source.Topics
	return Arrivals{}, nil
}

func TestHistoryWaitsForTheTopics(t *testing.T) {
	asked := make(topicsAsked, 1)
	w := warmer{history: asked}
	poll := func(vertex metrics.Vertex) {
		w.poll(t.Context(), []metrics.Job{{Name: "orders", State: metrics.JobRunning, Vertices: []metrics.Vertex{vertex}}}, turnedOff(policies.Default()))
	}
	for range 10 {
		poll(metrics.Vertex{State: metrics.VertexStarting})
	}
	poll(metrics.Vertex{State: metrics.VertexRunning})
	poll(metrics.Vertex{State: metrics.VertexRunning, Source: metrics.Source{Topics: []string{"in"}}})
	equal(t, "topics", <-asked, []string{"in"})
}
