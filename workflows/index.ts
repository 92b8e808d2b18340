export { functionOverview } from './function.ts';
export { invocationWorkflow } from './invocation.ts';
export { releaseWorkflow } from './release.ts';
export { scheduledRun } from './scheduled-run.ts';
export { followUp } from './follow-up.ts';
