# With no changes: one pod that records the cluster on a volume and serves the page, the API and
# /metrics. It changes nothing in the cluster.

image:
  repository: reeve # build it with deploy/Containerfile, and push it to your registry
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

cluster: "" # its name in the ledger; else the UID of kube-system
namespaces: [] # record only these, with Roles in place of cluster-wide rights
tz: UTC # of days and months
log: json

rates: "" # the text of a rates file: --set-file rates=rates.yaml
outages: "" # likewise
files: {} # further files beside the config, by name: a CSV of projects, a profile, a manifest
secrets: [] # names of Secrets, each mounted at /run/secrets/reeve/NAME: tokens of sinks, a CA
sinks: {} # the config's section of that name
sendTo: [] # those of `sinks` that get finished pods and the rows of collectors, checks and guard

ledger:
  volume: # it outlives `helm uninstall`
    size: 20Gi
    storageClass: "" # block storage: SQLite is not safe on a network file system
    existingClaim: ""
  postgresql: # used in place of the volume if `secret` is set
    secret: "" # a Secret that holds postgresql://USER:PASSWORD@HOST/DATABASE
    key: url

server:
  enabled: true
  replicas: 1 # more need PostgreSQL
  record: true
  ownerKinds: [] # custom kinds that own pods, for `trace`: {apiGroup: ray.io, resource: rayjobs}
  checks: [] # of the whole cluster, such as pvc, slurm-controller and slurm-cluster
  checkInterval: 5m
  auth:
    tokenReview: true # people see the namespaces in which they may list pods
    tokenSecret: "" # a Secret whose key `token` lets its holder see everything
    proxy: {} # {from: [10.0.0.0/8], user_header: X-Forwarded-User}
    openMetrics: false
    none: false # everyone who can reach it sees everything
  tlsSecret: "" # of type kubernetes.io/tls
  settings: {} # further keys of the config's `serve`, such as workers or metrics
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}
  extraVolumes: [] # such as slurm.conf and munge's socket, for slurm.via: cli
  extraVolumeMounts: []
  extraContainers: []

slurm:
  enabled: false
  via: rest # or cli, with an image that has your Slurm's commands
  restUrl: ""
  tokenSecret: "" # a Secret with a JWT; it is read again for each request
  tokenKey: token
  recordJobs: true
  namespaces: [] # where slurmd pods run. Set it, or a tenant's pod can pose as one
  join: {} # further keys of the config's `jobs`
  collect:
    summary: {interval: 1m}
    sinfo: {interval: 1m}

checks: # a DaemonSet
  enabled: false
  # api: unprivileged, and sees what the API server knows of its node.
  # host: root and privileged, with the host's files, processes and network.
  access: api
  gpus: false # asks the NVIDIA runtime for every GPU, without reserving any
  runtimeClassName: ""
  interval: 5m
  condition: false
  event: true # which is how results reach the ledger
  cordon: false
  settings: {} # the config's `checks`
  stateDir: /var/lib/reeve-checks # on the host, with access: host
  nodeSelector: {}
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 512Mi}

guard:
  enabled: false
  # deployment: repairs within a second. cronjob: `guard apply` on a schedule.
  # server: inside the server's pod, which then has its rights, and shows its targets on the page.
  mode: deployment
  schedule: "*/10 * * * *"
  # The config's `guard`. Empty, it is the profile gke. With `namespaces`, it has rights only there.
  settings: {}
  customKinds: # those that the profile names
    - {apiGroup: moco.cybozu.com, resource: mysqlclusters}
  resources:
    requests: {cpu: 10m, memory: 64Mi}
    limits: {memory: 512Mi}

# A container for Slurm's own pods. The chart makes its config, and the values to give Slurm's chart.
sidecar:
  namespace: "" # of those pods; else the release's
  image: "" # one with your Slurm's commands; else `image`
  volumeMounts: [] # of the pod's volumes with slurm.conf and munge's socket
  login:
    enabled: false
    podSelector: {} # for a Service by which it is scraped
    collect:
      sprio: {interval: 5m}
      sdiag: {interval: 1m}
  slurmd:
    enabled: false
    podSelector: {}
    collect:
      gpu: {interval: 90s}

# For every pod. The taints of SUNK and Slinky are always tolerated.
tolerations: []
nodeSelector: {} # the checks go by checks.nodeSelector instead
priorityClassName: ""
podAnnotations: {}
user: 65532 # null where the platform picks one, as OpenShift does

monitoring:
  labels: {} # that your Prometheus selects by, such as release: kube-prometheus-stack
  serviceMonitor: false
  interval: 30s
  alerts: false # a PrometheusRule
  dashboards: false # a ConfigMap for Grafana's sidecar

httpRoute:
  enabled: false
  parentRefs: []
  hostnames: []
