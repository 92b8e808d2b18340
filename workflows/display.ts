import { defineSearchAttributeKey } from '@temporalio/common';
import { upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { SEARCH_ATTRIBUTES } from '../crds/protocol.ts';

const phaseKey = defineSearchAttributeKey(SEARCH_ATTRIBUTES.phase, 'KEYWORD');

/** Makes the phase searchable. A workflow starts with the attribute only where the server knows it. */
export function indexPhase(phase: string | undefined): void {
  const indexed = workflowInfo().typedSearchAttributes.get(phaseKey);
  if (indexed && phase && indexed !== phase) upsertSearchAttributes([{ key: phaseKey, value: phase }]);
}

/** The UI clips code at about 54 columns in a laptop's window. Lines break at a space where they can. */
function wrap(line: string): string {
  return line.length <= 52
    ? line
    : (line.match(/.{1,52}(?: +|$)|.{52}/gu) ?? []).map((part) => part.trimEnd()).join('\n');
}

/** Quotes text for the UI's Markdown, in a fence that the text cannot close. */
export function verbatim(text: string): string {
  const longestRun = Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longestRun + 1);
  return `${fence}\n${text.split('\n').map(wrap).join('\n')}\n${fence}`;
}
