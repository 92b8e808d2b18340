# Where built images go, as REGISTRY/NAMESPACE/NAME. The only required value.
registry: ''
# "flat" names them REGISTRY/NAMESPACE_NAME, for a registry with no nested paths. Default: flat on Docker Hub, else "nested".
registryLayout: ''
# The host:port by which nodes pull from that registry, if pods know it by another, as on kind.
registryPullHost: ''
# A dockerconfigjson Secret in the release's namespace, for that registry.
registrySecret: ''
# Logs in to ECR, Artifact Registry or ACR with the cloud identity of the operator's service account, and renews the token.
registryIdentity: false
serviceAccount:
  # Such as eks.amazonaws.com/role-arn or iam.gke.io/gcp-service-account.
  annotations: {}
# Registries, as host or host:port, that speak plain HTTP.
insecureRegistries: []

# The operator's image. Build it from deploy/Dockerfile.
image:
  repository: funcflow
  # Default: the chart's appVersion.
  tag: ''
  # Wins over the tag.
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# What each version of a runtime is built with and run on. What is left out has a public default: see docs/building.md.
# The keys are node, python, go, java, gradle and rust.
runtimes: {}
#  node:
#    versions: ['24', '22'] # tried in this order, so the first is the default
#    build: mirror.example.com/node:{version}-bookworm
#    run: mirror.example.com/node:{version}-bookworm-slim

# Images that have no version to choose: static for Go programs, web for static sites, and buildah for Dockerfiles.
# A key node, python or go fixes that runtime to one image, in place of its entry in runtimes.
images: {}

# Empty watches every namespace. With a list, the operator gets Roles in those namespaces only.
watchNamespaces: []
# Starts every workflow id. Default: "local" on the embedded Temporal, else the start of the namespace's uid.
clusterName: ''
# More than one needs temporal.address.
replicas: 1
# Builds that one replica runs at once. A namespace with none running may start one more, up to twice this in all.
buildConcurrency: 4
# Invocations that a namespace starts in a second while over 100 of them wait, unless it is the only one with Functions.
invocationRate: 8
builders:
  # How long a Function's builder stays after a build, to make the next one quick. 0s ends it once its cache is saved.
  idleTime: 10m
  # How many may stay at once. Those that have been idle longest go first.
  maxIdle: 20
logLevel: info

# Requests pass through the router only for Functions that scale to zero or by requests, or that have a canary.
router:
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 96Mi }
  # How long one that is replaced may take over its open requests.
  drainSeconds: 330

temporal:
  # The host:port of an external Temporal. Empty runs the embedded one.
  address: ''
  namespace: default
  # The Temporal UI's address as people reach it, for links in status.
  uiUrl: ''
  # A Secret that holds an API key. Turns TLS on.
  apiKey:
    existingSecret: ''
    key: apiKey
  tls:
    enabled: false
    # The name to expect in the server's certificate. Default: the host of the address.
    serverName: ''
    # A Secret with ca.crt. Turns TLS on. Default: the public authorities.
    caSecret: ''
    # A Secret with tls.crt and tls.key, for mutual TLS. Turns TLS on.
    clientSecret: ''
  embedded:
    # Any image with the temporal CLI on its PATH.
    image: temporalio/temporal:1.7.0
    resources:
      requests: { cpu: 300m, memory: 192Mi }
    persistence:
      # Off loses workflow history with the pod. Functions carry on.
      enabled: true
      # The oldest closed workflows are deleted when they take half of this.
      size: 2Gi
      # Default: the cluster's.
      storageClassName: ''
      # Use this claim instead of making one.
      existingClaim: ''

# For git, registries and build Jobs.
proxy:
  httpProxy: ''
  httpsProxy: ''
  noProxy: ''
# PEM text of the authorities that git, registries and build Jobs trust.
caBundle: ''
# A Secret with cosign.key and cosign.password. Signs built images.
signingSecret: ''

# Who is told of the releases of each Function that has no spec.notify. The Secrets are in the release's namespace.
notify: []
#  - { type: slack, secretRef: { name: slack }, events: [Failed] }

tracing:
  # An OpenTelemetry collector's OTLP address over HTTP, such as http://collector.monitoring:4318.
  endpoint: ''

# The shared secret of the push webhook, as text or in a Secret. Without one the webhook is off.
webhook:
  secret: ''
  existingSecret: ''
  key: secret

# Holds clones and layers while a release runs.
workDisk:
  sizeLimit: 10Gi
  # "Memory" makes it a tmpfs.
  medium: ''

crds:
  # Also installs the roles that extend view, edit and admin. Turn it off for a second release.
  install: true

monitoring:
  # These two need the Prometheus Operator.
  podMonitor: false
  alerts: false
  # A ConfigMap that Grafana's dashboard sidecar loads.
  dashboard: false
  # Added to all three, for the selectors of Prometheus and Grafana.
  labels: {}

resources:
  # Build pods on the same node must not starve the workflows that steer them.
  requests: { cpu: 400m, memory: 256Mi }
# Helm leaves the three ids out where it finds OpenShift.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: { type: RuntimeDefault }
extraEnv: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ''
