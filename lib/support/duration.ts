const MILLISECONDS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Reads a Kubernetes duration such as `1h30m`, whose form the API server has already checked. */
export function milliseconds(duration: string): number {
  let total = 0;
  for (const [, amount, unit] of duration.matchAll(/([\d.]+)(ms|s|m|h)/g)) {
    total += Number(amount) * MILLISECONDS[unit as keyof typeof MILLISECONDS];
  }
  return Math.round(total);
}
