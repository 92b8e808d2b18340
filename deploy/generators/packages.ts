import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'yaml';
import { CHART } from './chart.ts';
import { manifestFiles } from './manifest.ts';
import { addOnFiles } from './ocm.ts';
import { bundleFiles } from './olm.ts';
import { inFolder, type Files } from './output.ts';

/** Every way to install that is made from the chart, each in its own folder. */
export async function packageFiles(valuesFiles: string[] = []): Promise<Files> {
  const { appVersion } = parse(await readFile(join(CHART, 'Chart.yaml'), 'utf8')) as { appVersion: string };
  const [manifest, olm, ocm] = await Promise.all([
    manifestFiles(valuesFiles),
    bundleFiles(appVersion, valuesFiles),
    addOnFiles(appVersion, valuesFiles),
  ]);
  return { ...inFolder('manifest', manifest), ...inFolder('olm', olm), ...inFolder('ocm', ocm) };
}
