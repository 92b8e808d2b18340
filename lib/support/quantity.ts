const UNITS: Record<string, number> = {
  n: 1e-9,
  u: 1e-6,
  m: 1e-3,
  '': 1,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: 2 ** 30,
  Ti: 2 ** 40,
};

/** The size of a Kubernetes quantity such as `500m` or `1Gi`; NaN for anything else. */
export function quantity(value: string | number): number {
  const [, amount, unit = ''] = /^([\d.]+)([a-zA-Z]*)$/.exec(String(value)) ?? [];
  return Number((Number(amount) * (UNITS[unit] ?? NaN)).toPrecision(15));
}
