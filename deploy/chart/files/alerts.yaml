# A Prometheus rule file. The chart's PrometheusRule holds the same rules.
groups:
  - name: aksflow
    rules:
      # Until a run begins, the time is that of the last run, or 0. So this also
      # fires for an edit that no worker has taken up within 10 minutes.
      - alert: AksflowUpdateStuck
        expr: time() - max by (config_namespace, config, cluster_name) (aksflow_cluster_unsettled_since_seconds{state="running"}) > 3600
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The update of {{ $labels.cluster_name }} ({{ $labels.config_namespace }}/{{ $labels.config }}) is not moving
          description: One step has lasted over an hour, or no run has begun. Check the config's message, the workers and Temporal.

      # The range bridges the short runs with which a blocked update is retried.
      - alert: AksflowUpdateFailed
        expr: count by (config_namespace, config, cluster_name) (last_over_time(aksflow_cluster_unsettled_since_seconds{state=~"blocked|refused|stopped"}[3m]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The update of {{ $labels.cluster_name }} ({{ $labels.config_namespace }}/{{ $labels.config }}) has failed
          description: aksflow status {{ $labels.config }} says why, and what to do.

      - alert: AksflowRollStuck
        expr: time() > max by (config_namespace, config, cluster_name, pool) (aksflow_roll_overdue_seconds)
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: No node of pool {{ $labels.pool }} in {{ $labels.cluster_name }} has moved for longer than its drain timeout and soak
          description: A disruption budget may block the drain. aksflow status {{ $labels.config }} says how far the roll has come.

      - alert: AksflowDeletionHeld
        expr: max by (config_namespace, config, cluster_name) (aksflow_cluster_deletion_held) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The deletion of {{ $labels.cluster_name }} ({{ $labels.config_namespace }}/{{ $labels.config }}) is held
          description: Rancher no longer shows the cluster, and Azure still bills for it. aksflow status {{ $labels.config }} says what it waits for.

      # Prometheus 3 stores the bucket's bound as 10.0. A starter that has just
      # returned counts its misses before its first scrape, where increase sees none.
      - alert: AksflowTenSecondRuleMissed
        expr: |-
          sum(increase(aksflow_leave_active_seconds_count[30m])) - sum(increase(aksflow_leave_active_seconds_bucket{le=~"10|10.0"}[30m])) > 0.5
          or sum(aksflow_missed_deadlines_total unless aksflow_missed_deadlines_total == aksflow_missed_deadlines_total offset 30m) > 0
        labels:
          severity: critical
        annotations:
          summary: An edited cluster stayed active for over 10 seconds
          description: Rancher may have overwritten the edit. Look for Events with the reason DeadlineMissed, and check how fast the API server answers.

      - alert: AksflowAPIServerOpened
        expr: max by (config_namespace, config, cluster_name) (aksflow_cluster_finding{kind="exposed"})
        labels:
          severity: critical
        annotations:
          summary: The API server of {{ $labels.cluster_name }} was opened to every address
          description: Its authorized IP ranges were cleared in Azure. aksflow drift fix {{ $labels.config }} puts them back.

      - alert: AksflowClusterUnhealthy
        expr: max by (config_namespace, config, cluster_name, kind) (aksflow_cluster_finding{kind=~"gone|failed"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.cluster_name }} or one of its pools is {{ $labels.kind }} in Azure"
          description: aksflow status {{ $labels.config }} says what Azure shows.

      - alert: AksflowClusterDrifted
        expr: max by (config_namespace, config, cluster_name) (aksflow_cluster_finding{kind="drift"})
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.cluster_name }} differs from its spec"
          description: aksflow status {{ $labels.config }} shows both values.

      - alert: AksflowWatchStale
        expr: time() > max by (config_namespace, subscription) (aksflow_watch_overdue_seconds)
        labels:
          severity: warning
        annotations:
          summary: Clusters of the subscription {{ $labels.subscription }} cannot be read
          description: Changes in Azure go unnoticed, and a credential may have expired. aksflow status says why.

      # Only the leading starter counts clusters.
      - alert: AksflowNoStarter
        expr: absent(aksflow_clusters)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No aksflow starter is leading
          description: No update starts, and Rancher may overwrite edits. Check the starter's pods and log.

      - alert: AksflowRouteDead
        expr: |-
          sum by (route) (increase(aksflow_notifications_total{result!="sent"}[30m])) > 0
          unless sum by (route) (increase(aksflow_notifications_total{result="sent"}[30m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The notification route {{ $labels.route }} takes no message
          description: Nobody there hears of failures or approvals. aksflow doctor says what the receiver answers.
      - alert: AksflowRolloutHalted
        expr: max by (rollout_namespace, rollout) (aksflow_rollout_phase{phase="Halted"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The rollout {{ $labels.rollout }} has halted
          description: No further cluster starts. aksflow rollout status {{ $labels.rollout }} says why.

      - alert: AksflowStandardStalled
        expr: max by (standard_namespace, standard) (aksflow_standard_stalled) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The Standard {{ $labels.standard }} needs a person
          description: aksflow standard status {{ $labels.standard }} says why.

      - alert: AksflowVersionUnsupported
        expr: max by (config_namespace, config, cluster_name) (aksflow_cluster_support{support="ended"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The Kubernetes version of {{ $labels.cluster_name }} has left support
          description: aksflow versions {{ $labels.config }} shows what it can upgrade to.

      - alert: AksflowVersionLeavesSupportNext
        expr: max by (config_namespace, config, cluster_name) (aksflow_cluster_support{support="next"})
        for: 15m
        labels:
          severity: info
        annotations:
          summary: The Kubernetes version of {{ $labels.cluster_name }} is the next to leave support
          description: aksflow versions {{ $labels.config }} shows what it can upgrade to.
