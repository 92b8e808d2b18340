import type { Observation, Problem } from '../../crds/observation.ts';
import { quick } from '../activities.ts';
import type { Ledger } from './ledger.ts';

/** Keeps the dependents and schedules in step with the spec, outside any release. */
export class Upkeep {
  readonly #ledger: Ledger;
  /** Unset in a new run, which cannot know whether Temporal still has the schedules. */
  #schedulesKey?: string;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  async tend(seen: Observation): Promise<void> {
    if (seen.deleting) return;
    const repair = seen.drifted ? await quick('Repair dependents').repair(this.#ledger.subject) : undefined;
    const schedules = await this.#syncSchedules(seen);
    const blocked = repair ?? schedules;
    if (blocked && blocked.message !== this.#ledger.blocked?.message) {
      this.#ledger.notices.push({ type: 'Warning', ...blocked });
    }
    this.#ledger.blocked = blocked;
  }

  async #syncSchedules({ schedules: { key, names } }: Observation): Promise<Problem | undefined> {
    const { status, subject } = this.#ledger;
    const existing = status.schedules ?? [];
    if (key === this.#schedulesKey || names.length + existing.length === 0) return undefined;
    const synced = await quick('Update schedules').syncSchedules(subject, existing);
    status.schedules = synced.names.length > 0 ? synced.names : undefined;
    this.#schedulesKey = synced.problem ? undefined : key;
    return synced.problem;
  }
}
