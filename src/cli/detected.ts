import type { Detected } from '../../crds/source.ts';
import { firstLine } from '../../lib/support/text.ts';
import { table } from './output.ts';

export function describeDetected({ runtime, version, workspace, manager, build, start }: Detected): string {
  const findings = {
    Runtime: runtime,
    Version: version,
    Folders: workspace,
    Manager: manager,
    Build: build,
    Start: start,
  };
  return table(
    Object.entries(findings).flatMap(([label, finding]) =>
      finding ? [[`${label}:`, firstLine(finding.value), `from ${firstLine(finding.from)}`]] : [],
    ),
  );
}
