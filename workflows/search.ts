import { defineSearchAttributeKey } from '@temporalio/common';
import { upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { SEARCH_ATTRIBUTES } from '../lib/temporal/protocol.ts';

const phaseKey = defineSearchAttributeKey(SEARCH_ATTRIBUTES.phase, 'KEYWORD');

/** Makes the phase searchable. A workflow starts with the attribute only where the server knows it. */
export function indexPhase(phase: string | undefined): void {
  const indexed = workflowInfo().typedSearchAttributes.get(phaseKey);
  if (indexed && phase && indexed !== phase) upsertSearchAttributes([{ key: phaseKey, value: phase }]);
}
