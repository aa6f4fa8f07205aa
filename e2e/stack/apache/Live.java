package org.apache.flink.autoscaler;

import java.time.Instant;
import java.util.List;

/**
 * Runs the Apache autoscaler by the wall clock, at the standalone autoscaler's pace. The arguments
 * are the JobManager's address, the name of the one job to scale, and options as key=value.
 */
public final class Live {
    private static final long PAUSE_MILLIS = 10_000;

    public static void main(String[] args) throws Exception {
        var harness = new Harness(args[0], args[1]::equals, List.of(args).subList(2, args.length));
        while (true) {
            try {
                harness.tick(Instant.now());
            } catch (Exception e) {
                e.printStackTrace();
            }
            Thread.sleep(PAUSE_MILLIS);
        }
    }
}
