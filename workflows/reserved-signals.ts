import type { WorkflowInterceptorsFactory } from '@temporalio/workflow';

/**
 * The SDK throws on a signal whose name starts with `__temporal_` before any handler runs, which would fail the
 * workflow's task for ever. Renamed, it is ignored like any other unknown signal.
 */
export const interceptors: WorkflowInterceptorsFactory = () => ({
  internals: [
    {
      activate(input, next) {
        for (const { signalWorkflow: signal } of input.activation.jobs ?? [])
          if (signal?.signalName?.startsWith('__temporal_')) signal.signalName = signal.signalName.slice(2);
        next(input);
      },
    },
  ],
});
