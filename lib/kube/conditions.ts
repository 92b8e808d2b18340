import type { Condition } from '../../crds/status.ts';

export type Verdict = [type: string, holds: boolean | undefined, reason: string, message: string];

/** Turns verdicts into conditions. One whose status is unchanged keeps its transition time. */
export function toConditions(
  verdicts: Verdict[],
  previous: Condition[] | undefined,
  observedGeneration: number,
  now: string,
): Condition[] {
  return verdicts.map(([type, holds, reason, message]) => {
    const status = holds === undefined ? 'Unknown' : holds ? 'True' : 'False';
    const same = previous?.find((condition) => condition.type === type && condition.status === status);
    const lastTransitionTime = same?.lastTransitionTime ?? now.replace(/\.\d+Z$/, 'Z');
    return { type, status, reason, message, observedGeneration, lastTransitionTime };
  });
}

export function isTrue(conditions: Condition[] | undefined, type: string): boolean {
  return conditions?.some((condition) => condition.type === type && condition.status === 'True') ?? false;
}
