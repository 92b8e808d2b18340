import type { FunctionStatus, Release } from '../../crds/status.ts';
import { verbatim } from '../display.ts';

function stepLine(release: Release): string {
  const steps = release.plan.map((stage) => {
    const done = release.stages.find(({ name }) => name === stage);
    if (done) return `${stage} ✓ ${(done.milliseconds / 1000).toFixed(1)} s`;
    return stage === release.stage ? `**${stage} ${release.outcome ? '✗' : '…'}**` : stage;
  });
  return `Release ${release.number} (${release.trigger}): ${steps.join(' → ')}`;
}

/** The Function's state in Markdown, for the Temporal UI. What users wrote goes only inside fences. */
export function details(status: FunctionStatus): string {
  const { phase, attempt, serving, commit, image, conditions } = status;
  const ready = conditions?.find(({ type }) => type === 'Ready');
  const facts = [commit && `commit ${commit}`, image];
  return [
    `### ${phase}`,
    ready && verbatim(ready.message),
    (phase === 'Failed' || phase === 'Cancelled') &&
      'Mend the cause, or send `retry` with More Actions → Send a Signal.',
    attempt && stepLine(attempt),
    attempt?.commit && attempt.commit !== commit && verbatim(`commit ${attempt.commit}`),
    serving
      ? `Release ${serving} is in use:\n${verbatim(facts.filter(Boolean).join('\n'))}`
      : 'Nothing is serving yet.',
  ]
    .filter(Boolean)
    .join('\n\n');
}
