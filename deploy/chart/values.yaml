# No image is published. Build and push one with make image, and name it here.
image:
  # Required. If it names no registry, global.cattle.systemDefaultRegistry is put in front of it.
  repository: ""
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent

# Manage only the configs in this namespace, and read Secrets nowhere else.
# Rancher keeps both in cattle-global-data. Empty means all namespaces.
watchNamespace: ""
# A config may use only a credential of its own namespace, or of one that is named here.
credentialNamespaces: []
debug: false

starter:
  # One leads and starts the runs. Each keeps Rancher from overwriting an edit.
  replicas: 2
  resources:
    requests: {cpu: 50m, memory: 128Mi}

worker:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 128Mi}
  # How long one step may take before its run fails and says so.
  stepTimeout: 2h
  # How often each subscription's clusters are listed, to notice what others change. 0s turns that off.
  watchAzure: 5m
  # Look inside each cluster, as its administrator, for disruption budgets that would stop a drain.
  checkDisruptionBudgets: false
  # The Prometheus that answers the health queries of rollouts, such as http://prometheus.monitoring:9090.
  prometheus: ""
  # A Secret whose key token has a bearer token for it.
  prometheusTokenSecret: ""
  # For Azure's managed Prometheus, a cloud credential as namespace:name, with the role Monitoring Data Reader.
  prometheusCredential: ""

# Defaults for every cluster. The annotation aksflow.io/<name> overrides one.
# Put "off" in quotes, or YAML reads it as false.
policies:
  routing: "add-on"
  rotation: "refuse"
  drift: "report"
  pool-upgrades: "serial"
  pool-order: "*"
  approval: "none"
  window: "always"
  freeze: "none"
  preflight: "on"
  safeguards: "standard"
  deletion: "delete"
  trust-rancher: "policies"

# Credentials, as namespace:name, that log in without a client secret.
azure:
  # With a token of the workers' service account, which Entra must trust.
  workloadIdentity: []
  # With the managed identity of the workers' nodes.
  managedIdentity: []

temporal:
  # host:port of an existing Temporal or of Temporal Cloud. If it is empty, the
  # chart runs the server under "embedded".
  address: ""
  namespace: default
  # Reach that address through httpsProxy.
  viaProxy: false
  # A Secret with the key apiKey. It turns TLS on.
  apiKeySecret: ""
  tls:
    enabled: false
    # A Secret with the key ca.crt, for a server with a private CA.
    caSecret: ""
    # A Secret with the keys tls.crt and tls.key, for mutual TLS.
    clientCertSecret: ""
    # The name in the server's certificate, if it is not the address's.
    serverName: ""

  embedded:
    # On an air-gapped site, name your own copy in full. The server does not migrate its database,
    # so delete its claim if it does not start after a change of the tag.
    image:
      repository: temporalio/temporal
      tag: 1.7.3
    # How long finished runs can be looked at.
    retention: 720h
    # Kubernetes refuses to change these in place. Before such an upgrade, delete
    # the StatefulSet and, for another size or class, its claim with the history.
    persistence:
      # Without a volume, a new pod starts with no history. Updates still go on.
      enabled: true
      size: 5Gi
      # The cluster's default if empty.
      storageClass: ""
    # The server has no login, so this lets only aksflow's pods reach it.
    networkPolicy: true
    resources:
      requests: {cpu: 100m, memory: 256Mi}

crd:
  # Install each CRD unless something else has. The chart never deletes one.
  install: true

rbac:
  # Rancher 2.14 and older take a progress message only as an update of the
  # whole management cluster. Turn this off on 2.15 and later, unless you use
  # approval=other-person: aksflow also needs it to clear the editors' names there.
  updateManagementClusters: true

admissionPolicies:
  # Keep Rancher from reverting an edit that is made while no starter runs. It is left out
  # before Kubernetes 1.30, and does nothing to a cluster that aksflow has not taken over.
  protectEdits: true
  # Only aksflow and recordWriters may write the record. Each of the next two turns this on too.
  protectRecord: false
  # Approving needs the verb approve, and loosening a safeguard the verb loosen.
  restrictApprovals: false
  # The name beside an edit or an approval is the caller's own. The default approval: other-person turns on
  # this and restrictApprovals.
  verifyNames: false
  # A config may name only a credential that its author may read, or one in its own namespace.
  restrictCredentials: false
  # Further users who may write the record and any name, such as the one that restores backups.
  recordWriters: []
  # Rancher's controllers, which copy a spec and are not its author.
  rancherUsers: ["system:serviceaccount:cattle-system:rancher"]

notifications:
  # A Secret whose key routes.yaml has the routes to Slack, Microsoft Teams and webhooks.
  secret: ""

# For the Prometheus Operator. The labels are for its selectors.
monitoring:
  podMonitor: false
  prometheusRule: false
  labels: {}

# The rest has the names and meanings of the rancher-aks-operator chart.
global:
  cattle:
    systemDefaultRegistry: ""
    imagePullSecrets: []
httpProxy: ""
httpsProxy: ""
# The API server, Temporal and a Prometheus without TLS are added to it.
noProxy: ""
# Also trust ca-additional.pem in the release namespace's Secret tls-ca-additional.
additionalTrustedCAs: false
nodeSelector: {}
tolerations: []
priorityClassName: ""
