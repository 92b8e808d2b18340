import { createContext, Script } from 'node:vm';
import { limits } from './limits.ts';

const context = createContext();
const call = new Script('work()');

/** Runs synchronous work whose cost a tenant's text decides, and gives `undefined` when it takes too long. */
export function withinDeadline<T>(work: () => T): T | undefined {
  try {
    return call.runInContext(Object.assign(context, { work }), { timeout: limits.parseMilliseconds }) as T;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    return undefined;
  } finally {
    context.work = undefined;
  }
}
