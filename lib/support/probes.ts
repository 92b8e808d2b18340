export const KNATIVE_PROBES = {
  readiness: { httpGet: { path: '/health/readiness' } },
  liveness: { httpGet: { path: '/health/liveness' } },
};

export const OPENFAAS_PROBES = {
  readiness: { httpGet: { path: '/_/health' } },
  liveness: { httpGet: { path: '/_/health' } },
};
