# OpenShift, under its restricted-v2 constraints, recording two projects. To serve by HTTPS:
#   oc -n reeve annotate service reeve service.beta.openshift.io/serving-cert-secret-name=reeve-tls
# and then set server.tlsSecret to reeve-tls. The ServiceMonitor below then needs a ca.crt in that
# Secret. If it has none, turn that off and write one that trusts openshift-service-ca.crt.
cluster: openshift
namespaces: [astro, bio-lab]
user: null # OpenShift picks one from the namespace's range

rates: |
  currency: USD
  rates:
    - from: 2026-01
      cpu_core_hour: 0.03
      memory_gib_hour: 0.004
      gpu_hour: {default: 1.50}

monitoring: {serviceMonitor: true, alerts: true}
