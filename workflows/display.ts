import { defineSearchAttributeKey } from '@temporalio/common';
import { upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { SEARCH_ATTRIBUTES } from '../crds/protocol.ts';

const phaseKey = defineSearchAttributeKey(SEARCH_ATTRIBUTES.phase, 'KEYWORD');

/** Makes the phase searchable. A workflow starts with the attribute only where the server knows it. */
export function indexPhase(phase: string | undefined): void {
  const indexed = workflowInfo().typedSearchAttributes.get(phaseKey);
  if (indexed && phase && indexed !== phase) upsertSearchAttributes([{ key: phaseKey, value: phase }]);
}

/** Quotes text for the UI's Markdown, in a fence that the text cannot close. */
export function verbatim(text: string): string {
  const longestRun = Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longestRun + 1);
  return `${fence}\n${text}\n${fence}`;
}
