# Adds the sidecar to a FlinkDeployment named flink. Apply ../rbac/base.yaml and policy.yaml, then:
#   kubectl patch flinkdeployment flink --type merge --patch-file flinkdeployment.yaml
# That replaces the lists in spec.jobManager.podTemplate: if you have any, merge by hand. The operator redeploys the job once.
spec:
  flinkConfiguration:
    jobmanager.scheduler: adaptive
    # If it was on, the operator drops its parallelisms too: first set job.parallelism to carry the present load.
    job.autoscaler.enabled: "false"
    # By default the lists below are merged with those of spec.podTemplate by position, which would overwrite your first volume.
    kubernetes.operator.pod-template.merge-arrays-by-name: "true"  # needs operator 1.5; it applies to taskManager.podTemplate too
  jobManager:
    podTemplate:
      spec:
        containers:
          - name: flink-main-container
          # It has no probes: an unready sidecar would take the JobManager out of its Service.
          - name: flinkscaler
            image: registry.example.com/flinkscaler:latest  # built from deploy/Dockerfile
            args: [run]
            env:
              - {name: FLINKSCALER_CLUSTER_ID, value: flink}
              # Native mode needs no target. For mode: standalone, add one of these and its file from ../rbac:
              # - {name: FLINKSCALER_TASKMANAGERS, value: deployment/flink-taskmanager}
              # - {name: FLINKSCALER_TASKMANAGERS, value: flinkdeployment/flink}  # scheduler-mode: reactive
              - {name: FLINKSCALER_POLICY, value: /etc/flinkscaler/policy.yaml}
              - {name: FLINKSCALER_LISTEN, value: ":9464"}
              - {name: GOMEMLIMIT, value: 100MiB}
            ports:
              - {name: flinkscaler, containerPort: 9464}
            resources:  # equal, so that a Guaranteed pod stays Guaranteed
              requests: {cpu: 200m, memory: 128Mi}
              limits: {cpu: 200m, memory: 128Mi}
            securityContext:
              runAsNonRoot: true
              runAsUser: 65532
              readOnlyRootFilesystem: true
              allowPrivilegeEscalation: false
              capabilities: {drop: [ALL]}
              seccompProfile: {type: RuntimeDefault}
            volumeMounts:  # no subPath, which would never see an edit
              - {name: flinkscaler-policy, mountPath: /etc/flinkscaler, readOnly: true}
        volumes:
          - name: flinkscaler-policy
            configMap: {name: flinkscaler-policy, optional: true}  # the JobManager starts without it
