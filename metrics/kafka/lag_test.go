package kafka

import (
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	promconfig "github.com/prometheus/common/config"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
)

// world is a broker, and a JobManager with one source whose gauges the test sets.
type world struct {
	t       *testing.T
	cluster *kfake.Cluster
	lag     *Lag
	flink   *flinkrest.Client
	job     metrics.Job

	mutex  sync.Mutex
	gauges map[string]float64
	// frozen stops the tasks' clock, as when Flink cannot refresh its metrics.
	frozen   bool
	requests int
	// stale is the age of Flink's metrics, and slow the time that the brokers take to answer.
	stale, slow time.Duration
}

func newWorld(t *testing.T, options ...kfake.Opt) *world {
	now := time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	w := &world{
		t: t, cluster: kfake.MustCluster(append(options, kfake.NumBrokers(1))...),
		gauges: map[string]float64{flinkrest.IdleTime: 0, flinkrest.BusyTime: 0, flinkrest.BackpressuredTime: 0, flinkrest.BusyNow: 1000, flinkrest.BackpressuredNow: 0},
		job: metrics.Job{ID: "job", Name: "orders", Now: now, RunningSince: now.Add(-time.Hour), Vertices: []metrics.Vertex{
			{ID: "source", Name: "Source: orders", Parallelism: 2, State: metrics.VertexRunning},
		}},
	}
	t.Cleanup(w.cluster.Close)
	server := httptest.NewServer(http.HandlerFunc(w.serveMetrics))
	t.Cleanup(server.Close)
	var err error
	if w.flink, err = flinkrest.New(flinkrest.Config{URL: server.URL}); err != nil {
		t.Fatal(err)
	}
	return w.connect(Config{})
}

func (w *world) connect(config Config) *world {
	config.Brokers = w.cluster.ListenAddrs()
	brokers, err := Connect(config)
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(brokers.Close)
	w.lag = NewLag(w.flink, brokers)
	var clock time.Time
	w.lag.now = func() time.Time {
		clock = clock.Add(w.slow)
		return clock
	}
	return w
}

func (w *world) serveMetrics(out http.ResponseWriter, r *http.Request) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.requests++
	type aggregate struct {
		ID       string
		Max, Sum float64
	}
	names := slices.Collect(maps.Keys(w.gauges))
	if asked := r.URL.Query().Get("get"); asked != "" {
		names = strings.Split(asked, ",")
	}
	reply := []aggregate{}
	for _, name := range names {
		value, exists := w.gauges[name]
		if !exists {
			reply = reply[:0]
			break
		}
		reply = append(reply, aggregate{name, value, value})
	}
	_ = json.NewEncoder(out).Encode(reply)
}

func (w *world) set(name string, value float64) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.gauges[name] = value
}

func gauge(topic string, partition int, name string) string {
	return fmt.Sprintf("Source__orders.KafkaSourceReader.topic.%s.partition.%d.%s", topic, partition, name)
}

// read sets how many records of each partition have been passed on. Nothing is committed.
func (w *world) read(topic string, counts ...float64) {
	for partition, count := range counts {
		w.set(gauge(topic, partition, "currentOffset"), count-1)
		w.set(gauge(topic, partition, "committedOffset"), -1)
	}
}

func (w *world) producer(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(w.cluster.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(client.Close)
	return client
}

func (w *world) produce(client *kgo.Client, topic string, counts ...int) {
	var records []*kgo.Record
	for partition, count := range counts {
		for range count {
			records = append(records, &kgo.Record{Topic: topic, Partition: int32(partition)})
		}
	}
	if err := client.ProduceSync(w.t.Context(), records...).FirstErr(); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) write(topic string, counts ...int) { w.produce(w.producer(), topic, counts...) }

func (w *world) tick(hurry bool) (metrics.Source, error) {
	w.job.Now = w.job.Now.Add(10 * time.Second)
	if !w.frozen {
		w.set(flinkrest.BusyTime, 2*float64((w.job.Now.Sub(w.job.RunningSince)-w.stale).Milliseconds()))
	}
	job := w.job
	job.Vertices = slices.Clone(job.Vertices)
	err := w.lag.Fill(w.t.Context(), nil, []*metrics.Job{&job}, hurry)
	return job.Vertices[0].Source, err
}

func (w *world) expect(pending, arrived float64, partitions int) {
	w.t.Helper()
	got, err := w.tick(false)
	if err != nil || got.Pending != metrics.Some(pending) || got.Arrived != metrics.Some(arrived) || got.Partitions != metrics.Some(partitions) || got.PendingSubtasks != 2 {
		w.t.Fatalf("got %+v, %v; want %v pending and %v arrived on %d partitions", got, err, pending, arrived, partitions)
	}
}

func (w *world) expectFault(cause string) {
	w.t.Helper()
	got, err := w.tick(false)
	if err == nil || !strings.Contains(err.Error(), cause) || got.Arrived.Known || got.Pending != w.job.Vertices[0].Source.Pending {
		w.t.Fatalf("got %+v, %v; want Flink's own figures, and an error about %q", got, err, cause)
	}
}

func TestLagFollowsTheReaderAndNotItsCommits(t *testing.T) {
	w := newWorld(t, kfake.SeedTopics(2, "orders"))
	w.job.Vertices[0].Source.Pending = metrics.Some(3.0) // Flink's gauge is frozen.
	w.write("orders", 100, 100)
	w.read("orders", 100, 59)
	w.set(gauge("orders", 0, "committedOffset"), 10)
	w.expect(40, 0, 2)

	w.write("orders", 50, 50)
	w.read("orders", 119, 59)
	w.expect(120, 100, 2)

	asked := w.requests
	if got, err := w.tick(true); err != nil || got.Pending.Value != 120 || w.requests != asked {
		t.Errorf("a hurried tick gave %+v, %v, and made %d requests", got, err, w.requests-asked)
	}
}

func TestPositionsOutliveARestart(t *testing.T) {
	w := newWorld(t, kfake.SeedTopics(2, "orders"))
	w.write("orders", 100, 100)
	w.read("orders", 89, 89)
	w.expect(20, 0, 2)

	running := w.job.Vertices
	w.job.Vertices = nil
	if err := w.lag.Fill(t.Context(), nil, []*metrics.Job{&w.job}, false); err != nil {
		t.Fatal(err)
	}
	w.job.Vertices, w.job.RunningSince = running, w.job.Now
	w.write("orders", 10, 10)
	w.read("orders", 0, 0)
	w.set(gauge("orders", 0, "committedOffset"), 79)
	w.expect(30+20, 20, 2)
}

// The reader keeps up with 100 records a second throughout.
func TestLateReadingsAreNeitherLagNorLoad(t *testing.T) {
	w := newWorld(t, kfake.SeedTopics(1, "orders"))
	w.write("orders", 1000)
	w.read("orders", 1000)
	w.expect(0, 0, 1)

	w.stale = 7 * time.Second
	w.write("orders", 1000)
	w.read("orders", 1300+10) // A hundredth of the time is put down to drift.
	w.expect(0, 1000, 1)

	w.stale, w.slow = 0, 3*time.Second
	w.write("orders", 1300)
	w.read("orders", 3000)
	w.expect(0, 2000, 1)

	w.slow = 0
	w.write("orders", 700)
	w.read("orders", 3499)
	w.expect(500, 3000, 1)
}

func TestFrozenPositionsAreNoLag(t *testing.T) {
	w := newWorld(t, kfake.SeedTopics(1, "orders"))
	w.write("orders", 10)
	w.read("orders", 10)
	w.expect(0, 0, 1)
	w.frozen = true
	w.write("orders", 500)
	if got, err := w.tick(false); err != nil || got.Pending.Known || got.Arrived.Value != 500 {
		t.Errorf("got %+v, %v; want 500 arrivals and no lag figure", got, err)
	}
}

func TestTransactionsAreNoLag(t *testing.T) {
	w := newWorld(t, kfake.SeedTopics(1, "orders"))
	w.write("orders", 10)
	w.read("orders", 10)
	w.set(flinkrest.BusyNow, 0)
	client := w.producer(kgo.TransactionalID("upstream"))
	if err := client.BeginTransaction(); err != nil {
		t.Fatal(err)
	}
	w.produce(client, "orders", 50)
	w.expect(0, 0, 1)

	if err := client.EndTransaction(t.Context(), kgo.TryAbort); err != nil {
		t.Fatal(err)
	}
	w.expect(50, 1, 1)
	w.expect(0, 1, 1) // The idle reader has left the aborted records, so there was nothing to read.
	w.set(flinkrest.BusyNow, 1000)
	w.expect(50, 1, 1)
}

func TestOpenTransactionOutlastsALostAnswer(t *testing.T) {
	w := newWorld(t, kfake.SeedTopics(1, "orders"))
	w.write("orders", 10)
	w.read("orders", 10)
	client := w.producer(kgo.TransactionalID("upstream"))
	if err := client.BeginTransaction(); err != nil {
		t.Fatal(err)
	}
	w.produce(client, "orders", 50)
	w.expect(0, 0, 1)
	w.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Count: -1, When: func(request kmsg.Request) bool {
		offsets, ok := request.(*kmsg.ListOffsetsRequest)
		return ok && offsets.IsolationLevel == 1
	}})
	w.expect(0, 0, 1)
}

func TestDeletedRecordsAreNoLag(t *testing.T) {
	w := newWorld(t, kfake.SeedTopics(2, "orders"))
	w.write("orders", 5000, 5000)
	w.read("orders", 10, 10)
	if err := errors.Join(w.cluster.DeleteRecords("orders", 0, 5000), w.cluster.DeleteRecords("orders", 1, 4899)); err != nil {
		t.Fatal(err)
	}
	w.expect(100, 0, 2)
}

func TestDescribeIsEnoughAndOneClosedTopicSparesTheRest(t *testing.T) {
	describe := kfake.ACL{Resource: kmsg.ACLResourceTypeTopic, Name: "orders", Pattern: kmsg.ACLResourcePatternTypeLiteral, Operation: kmsg.ACLOperationDescribe, Allow: true}
	w := newWorld(t, kfake.SeedTopics(1, "orders", "closed"), kfake.EnableSASL(), kfake.EnableACLs(), kfake.User("PLAIN", "me", "pw", describe)).
		connect(Config{Protocol: "SASL_PLAINTEXT", Username: "me", Password: "pw"})
	ends := w.lag.brokers.ends(t.Context(), []string{"closed", "orders"})
	for _, listed := range []kadm.ListedOffsets{ends.written, ends.stable, ends.kept} {
		if _, ok := offsetOf(listed, "orders", 0); !ok {
			t.Errorf("the open topic has no offset: %+v", ends)
		}
	}
	w.read("closed", 1)
	w.expectFault("TOPIC_AUTHORIZATION_FAILED")
}

func TestAskingCreatesNoTopic(t *testing.T) {
	w := newWorld(t, kfake.AllowAutoTopicCreation())
	w.read("orders", 1)
	w.expectFault("UNKNOWN_TOPIC")
	if topics, err := kadm.NewClient(w.producer()).ListTopics(t.Context()); err != nil || len(topics) > 0 {
		t.Errorf("the brokers have %v, %v", topics.Names(), err)
	}
}

func TestPartitionWithoutAnAnswerSpoilsTheWhole(t *testing.T) {
	w := newWorld(t, kfake.SeedTopics(2, "orders"))
	w.write("orders", 10, 900)
	w.read("orders", 10, 10)
	w.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Partitions: []int32{1}, Count: -1})
	w.expectFault("UNKNOWN_SERVER_ERROR")
}

func TestPartitionCount(t *testing.T) {
	w := newWorld(t, kfake.SeedTopics(4, "orders"))
	w.job.Vertices[0].State = metrics.VertexStarting // It has been restoring for an hour.
	if got, err := w.tick(false); err != nil || got.Partitions.Known {
		t.Fatalf("got %+v, %v", got, err)
	}
	w.job.Vertices[0].State = metrics.VertexRunning
	w.write("orders", 1, 1, 1, 1)
	w.read("orders", 1, 1)
	w.expect(0, 0, 4) // Subtasks may still be registering their gauges.
	w.job.Now = w.job.Now.Add(time.Minute)
	w.write("orders", 5, 0, 99, 99)
	w.expect(4, 5, 2) // The job reads only two.
}

func TestTopicNames(t *testing.T) {
	for _, c := range []struct {
		topic, spelt  string
		others, given []string
		fault         string
	}{
		{topic: "bank/payment-in", spelt: "bank/payment-in"},
		{topic: "shop.orders_v2", spelt: "shop_orders_v2", others: []string{"shop-orders-v2"}},
		{topic: "a.b", spelt: "a_b", others: []string{"a_b"}, fault: "--kafka-topics"},
		{topic: "a.b", spelt: "a_b", others: []string{"a_b"}, given: []string{"a.b"}},
		{topic: "orders", spelt: "gone", fault: "UNKNOWN_TOPIC"},
	} {
		t.Run(c.topic, func(t *testing.T) {
			w := newWorld(t, kfake.SeedTopics(1, append(c.others, c.topic)...)).connect(Config{Topics: c.given})
			w.write(c.topic, 30)
			w.read(c.spelt, 9)
			if c.fault != "" {
				w.expectFault(c.fault)
			} else {
				w.expect(20, 0, 1)
			}
		})
	}
}

func TestServiceWithAnOldProtocol(t *testing.T) {
	versions := kversion.V3_4_0()
	versions.SetMaxKeyVersion(int16(kmsg.ListOffsets), 1)
	w := newWorld(t, kfake.SeedTopics(1, "orders"), kfake.MaxVersions(versions))
	w.write("orders", 30)
	w.read("orders", 9)
	w.expect(20, 0, 1)
}

func TestNamesakeTopicOnAnotherCluster(t *testing.T) {
	w := newWorld(t, kfake.SeedTopics(1, "orders"))
	w.job.Vertices[0].Source.Pending = metrics.Some(0.0)
	w.write("orders", 5000)
	w.read("orders", 9000)
	w.expectFault("another Kafka cluster")

	w.set(flinkrest.BusyNow, 10)
	w.read("orders", 1)
	w.expect(4998, 0, 1)
	w.read("orders", 2)
	w.expectFault("another Kafka cluster")
}

func TestWorstLagIsTheLastResort(t *testing.T) {
	w := newWorld(t)
	w.lag = NewLag(w.flink, nil)
	w.set("Source__orders.KafkaConsumer.records-lag-max", 70)
	if got, err := w.tick(false); err != nil || got.Pending != metrics.Some(70.0) || got.PendingSubtasks != 0 {
		t.Errorf("got %+v, %v; want 70, from no subtask in full", got, err)
	}
	w.job.Vertices[0].Source.Pending = metrics.Some(5.0)
	asked := w.requests
	if got, _ := w.tick(false); got.Pending.Value != 5 || w.requests != asked {
		t.Errorf("with pendingRecords got %+v, and %d requests", got, w.requests-asked)
	}
}

func TestSASLOverTLS(t *testing.T) {
	const user, password = "@/path/to/db", "s3cret, with = signs"
	borrowed := httptest.NewTLSServer(nil)
	borrowed.Close()
	file := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	trust := promconfig.TLSConfig{CAFile: file(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: borrowed.Certificate().Raw}))}
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, kfake.SeedTopics(1, "orders"), kfake.EnableSASL(), kfake.Superuser(mechanism, user, password),
				kfake.TLS(&tls.Config{Certificates: borrowed.TLS.Certificates}))
			w.read("orders", 0)
			w.set(gauge("orders", 0, "committedOffset"), 0)
			config := Config{Mechanism: strings.ToLower(mechanism), Username: user, PasswordFile: file([]byte(password + "\r\n")), TLS: trust}
			w.connect(config).expect(0, 0, 1)

			config.PasswordFile, config.Password = "", "wrong "+password
			if _, err := w.connect(config).tick(false); err == nil || strings.Contains(err.Error(), "s3cret") {
				t.Errorf("a wrong password gave %v", err)
			}
			config.TLS = promconfig.TLSConfig{}
			w.connect(config).expectFault("certificate")
		})
	}
}

func TestMistakesInTheSettings(t *testing.T) {
	for cause, config := range map[string]Config{
		"host:port":            {Brokers: []string{"SASL_SSL://me:s3cret@kafka:9093"}},
		"is empty":             {Brokers: []string{" "}},
		"must be PLAINTEXT":    {Protocol: "TLS"},
		"has no SASL":          {Protocol: "SSL", Username: "me", Password: "s3cret"},
		"has no TLS":           {Protocol: "PLAINTEXT", TLS: promconfig.TLSConfig{ServerName: "kafka"}},
		"needs a Kafka user":   {Password: "s3cret"},
		"either a password":    {Username: "me"},
		"must be PLAIN, SCRAM": {Username: "me", Password: "s3cret", Mechanism: "GSSAPI"},
		"password file":        {Username: "me", PasswordFile: "s3cret"},
	} {
		if _, err := Connect(config); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v, want an error with %q and no secret", err, cause)
		}
	}
}
