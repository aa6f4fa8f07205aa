package org.apache.flink.autoscaler;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Field;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.flink.api.common.JobID;
import org.apache.flink.autoscaler.event.AutoScalerEventHandler;
import org.apache.flink.autoscaler.realizer.ScalingRealizer;
import org.apache.flink.autoscaler.state.InMemoryAutoScalerStateStore;
import org.apache.flink.autoscaler.tuning.ConfigChanges;
import org.apache.flink.client.program.rest.RestClusterClient;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.jobgraph.JobResourceRequirements;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.runtime.rest.messages.EmptyMessageParameters;
import org.apache.flink.runtime.rest.messages.EmptyRequestBody;
import org.apache.flink.runtime.rest.messages.JobMessageParameters;
import org.apache.flink.runtime.rest.messages.JobsOverviewHeaders;
import org.apache.flink.runtime.rest.messages.job.JobResourceRequirementsHeaders;
import org.slf4j.LoggerFactory;

/**
 * Runs the Apache autoscaler's own collector, evaluator and executor in virtual time, against the
 * JobManager at the first argument. The other arguments are options, as key=value.
 *
 * <p>Each line of input is a time in epoch milliseconds at which to tick, and is answered with
 * "ok" or the error. The class is in the autoscaler's package to reach its clocks.
 */
public final class Harness
        implements AutoScalerEventHandler<JobID, JobAutoScalerContext<JobID>>,
                ScalingRealizer<JobID, JobAutoScalerContext<JobID>> {
    private final Configuration options = new Configuration();
    private final Predicate<String> jobNames;
    private final RestClusterClient<String> client;
    private final ScalingMetricCollector<JobID, JobAutoScalerContext<JobID>> collector =
            new RestApiMetricsCollector<>();
    private final JobVertexScaler<?, ?> vertexScaler;
    private final JobAutoScalerImpl<JobID, JobAutoScalerContext<JobID>> autoscaler;
    private String outcome;

    public static void main(String[] args) throws Exception {
        var harness = new Harness(args[0], name -> true, List.of(args).subList(1, args.length));
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            System.out.println(harness.tick(Instant.ofEpochMilli(Long.parseLong(line))));
        }
        System.exit(0);
    }

    Harness(String address, Predicate<String> jobNames, List<String> settings) throws Exception {
        this.jobNames = jobNames;
        for (String setting : settings) {
            String[] option = setting.split("=", 2);
            options.setString("job.autoscaler." + option[0], option[1]);
        }
        client = new BlockingClient(address);
        var store = new InMemoryAutoScalerStateStore<JobID, JobAutoScalerContext<JobID>>();
        var executor = new ScalingExecutor<>(this, store);
        Field field = ScalingExecutor.class.getDeclaredField("jobVertexScaler");
        field.setAccessible(true);
        vertexScaler = (JobVertexScaler<?, ?>) field.get(executor);
        autoscaler =
                new JobAutoScalerImpl<>(collector, new ScalingMetricEvaluator(), executor, this, this, store);
    }

    String tick(Instant now) throws Exception {
        var clock = Clock.fixed(now, ZoneOffset.UTC);
        autoscaler.setClock(clock);
        collector.setClock(clock);
        vertexScaler.setClock(clock);
        outcome = "ok";
        var overview =
                client.sendRequest(
                        JobsOverviewHeaders.getInstance(), EmptyMessageParameters.getInstance(), EmptyRequestBody.getInstance());
        for (var job : overview.get().getJobs()) {
            int running = job.getTasksPerState()[ExecutionState.RUNNING.ordinal()];
            if (jobNames.test(job.getJobName()) && running == job.getNumTasks()) {
                autoscaler.scale(
                        new JobAutoScalerContext<>(
                                job.getJobId(),
                                job.getJobId(),
                                job.getStatus(),
                                options,
                                new UnregisteredMetricsGroup(),
                                () -> client));
            }
        }
        return outcome;
    }

    /** The autoscaler reports its errors as events, and a faulty JobManager must not pass for a calm job. */
    @Override
    public void handleEvent(
            JobAutoScalerContext<JobID> job, Type type, String reason, String message, String key, Duration interval) {
        LoggerFactory.getLogger(Harness.class).info("{}: {}", reason, message);
        if (reason.equals(JobAutoScalerImpl.AUTOSCALER_ERROR)) {
            outcome = String.valueOf(message).replace('\n', ' ');
        }
    }

    /** Sends the bounds 1..parallelism whenever the job's differ, as the standalone autoscaler does. */
    @Override
    public void realizeParallelismOverrides(JobAutoScalerContext<JobID> job, Map<String, String> parallelisms)
            throws Exception {
        var builder = JobResourceRequirements.newBuilder();
        parallelisms.forEach(
                (vertex, upper) ->
                        builder.setParallelismForJobVertex(JobVertexID.fromHexString(vertex), 1, Integer.parseInt(upper)));
        var wanted = builder.build();
        var parameters = new JobMessageParameters();
        parameters.jobPathParameter.resolve(job.getJobID());
        var present =
                client.sendRequest(JobResourceRequirementsHeaders.INSTANCE, parameters, EmptyRequestBody.getInstance()).get();
        if (!wanted.equals(present.asJobResourceRequirements().orElseThrow())) {
            client.updateJobResourceRequirements(job.getJobID(), wanted).get();
        }
    }

    @Override
    public void realizeConfigOverrides(JobAutoScalerContext<JobID> job, ConfigChanges changes) {}
}
