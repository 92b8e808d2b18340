// Gives a Dockerfile's RUN steps the chart's caBundle.

/** A step sees the builder's own /dev. A mount anywhere else would leave an empty file in the image. */
export const CA_FILE = '/dev/shm/funcflow-ca.crt';
/** Between them these reach OpenSSL, Go, Cargo, uv, Node, curl, pip and git. Each costs a step. */
const VARIABLES = ['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO'];

/** Adds the variables before the given lines. As arguments they stay out of the image, and give way to any ENV. */
export function trusting(dockerfile: string, firstRuns: number[]): string {
  const added = VARIABLES.filter((name) => !dockerfile.includes(name)).map((name) => `ARG ${name}=${CA_FILE}\n`);
  return dockerfile
    .split(/(?<=\n)/)
    .flatMap((line, number) => (firstRuns.includes(number) ? [...added, line] : line))
    .join('');
}
