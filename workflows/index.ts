export { functionWorkflow } from './function/workflow.ts';
export { invocationWorkflow } from './invocation/workflow.ts';
export { scheduledRun } from './scheduled-run.ts';
