# CoreWeave's SUNK, with Slurm in the namespace tenant-slurm. docs/deploy.md has the steps.
cluster: sunk

slurm:
  enabled: true
  via: rest
  restUrl: http://slurm-rest.tenant-slurm:6820 # see: kubectl -n tenant-slurm get services
  tokenSecret: slurm-token
  namespaces: [tenant-slurm]
  join: {presets: [sunk, sunk-scheduler]}

server:
  checks: [pvc, slurm-controller, slurm-cluster]

checks:
  enabled: true
  access: host
  gpus: true
  condition: true

guard:
  enabled: true
  mode: server

sidecar:
  namespace: tenant-slurm
  login:
    enabled: true
    podSelector: {app.kubernetes.io/name: slurm-login}
  slurmd:
    enabled: true
    podSelector: {} # to be scraped, give labels from: kubectl -n tenant-slurm get pods --show-labels

monitoring: {serviceMonitor: true, alerts: true, dashboards: true}
