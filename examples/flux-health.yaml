# A Kustomization that is not ready while an update is held or running, and fails at once when one fails.
# Flux has no state for a wait, so a hold that outlasts the timeout shows as a health check that has timed out.
# It needs Flux 2.5. Configs with aksflow's CRD need no expressions, since Flux reads their conditions.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: clusters, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./clusters
  interval: 10m
  timeout: 5m
  prune: false # With true, deleting a file deletes its cluster.
  wait: true
  healthCheckExprs:
    - apiVersion: management.cattle.io/v3
      kind: Cluster
      failed: >-
        status.conditions.exists(c, c.status == 'False' && c.type in ['Updated', 'Provisioned'])
      current: >-
        status.conditions.exists(c, c.status == 'True' && c.type == 'Ready') &&
        status.conditions.all(c, c.status == 'True' || !(c.type in ['Updating', 'NodesCreated', 'Updated', 'Provisioned']))
