import { median, type Measurement, type Target } from '../results.ts';
import type { Timing } from '../sides/side.ts';

export const FUNCFLOW = 'Funcflow';

/** The sides' timings of one kind of change. */
export class Race {
  readonly #timings = new Map<string, Timing[]>();
  #runs = 0;

  /** Times each side once. Another goes first each time, as it may warm a cache of the machine's for the rest. */
  async run(sides: (readonly [name: string, time: () => Promise<Timing>])[]): Promise<void> {
    const first = this.#runs++ % sides.length;
    for (const [name, time] of [...sides.slice(first), ...sides.slice(0, first)]) {
      this.#timings.set(name, [...(this.#timings.get(name) ?? []), await time()]);
    }
  }

  samples(side = FUNCFLOW): number[] {
    return (this.#timings.get(side) ?? []).map(({ milliseconds }) => milliseconds);
  }

  /** Funcflow's row, beside the fastest of the peers. With no peer it has no target. */
  row(work: string, peers: { name: string }[], target?: Target): Measurement {
    const [baseline] = peers
      .map(({ name }) => ({ name, samples: this.samples(name) }))
      .sort((a, b) => median(a.samples) - median(b.samples));
    const stages = this.#timings.get(FUNCFLOW)?.map((timing) => timing.stages ?? {});
    return { work, samples: this.samples(), stages, baseline, target: baseline && target };
  }
}
