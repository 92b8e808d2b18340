import { progressOf } from '../lib/release/release-page.ts';
import type { Progress, Subject } from '../lib/temporal/protocol.ts';
import type { Services } from './services.ts';
import { readSubject } from './step.ts';

export async function readRelease(services: Services, subject: Subject): Promise<Progress> {
  return progressOf(services, (await readSubject(services, subject))?.release);
}
