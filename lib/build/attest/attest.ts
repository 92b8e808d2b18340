import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { architectureFor } from '../../kube/placement.ts';
import { storeLog } from '../../kube/stored-logs.ts';
import { parseImageName } from '../../registry/image-name.ts';
import { keychainFor } from '../../registry/keychain.ts';
import { withScratch } from '../../support/scratch.ts';
import type { Step } from '../../support/step.ts';
import type { BuildServices } from '../services.ts';
import { signWith } from '../sign.ts';
import { PROVENANCE_TYPE, provenanceOf } from './provenance.ts';
import { scanImage } from './scan.ts';

/** What one object of the API server can hold, with room to spare. */
const MOST_STORED = 900 * 1024;

/** Attaches an SBOM and provenance to a release's image, and signs them if there is a key. Returns what it did. */
export async function attestImage(
  services: BuildServices,
  work: Pick<Step, 'fn' | 'release' | 'signal'>,
): Promise<string> {
  const { registry, settings, cluster } = services;
  const { fn, release, signal } = work;
  const { image = '', architecture = architectureFor(cluster, fn) } = release.status.artifact ?? {};
  const { repository: name, digest = '' } = parseImageName(image);
  const keychain = await keychainFor(services, fn);
  const repository = registry.open(keychain, name, signal);
  return withScratch(settings.workDir, async (dir) => {
    const sbom = await scanImage(services, keychain, { image, architecture, dir }, signal);
    const predicate = provenanceOf(settings, release);
    const subject = [{ name, digest: { sha256: digest.replace('sha256:', '') } }];
    const statement = { _type: 'https://in-toto.io/Statement/v1', subject, predicateType: PROVENANCE_TYPE, predicate };
    await repository.attach(digest, 'sbom', 'application/vnd.cyclonedx+json', sbom);
    await repository.attach(
      digest,
      'provenance',
      'application/vnd.in-toto+json',
      Buffer.from(JSON.stringify(statement)),
    );

    let isSigned = false;
    for (const [type, document] of Object.entries({ cyclonedx: sbom, slsaprovenance1: JSON.stringify(predicate) })) {
      await writeFile(join(dir, type), document);
      isSigned = await signWith(services, work, image, [
        'attest',
        '--replace',
        `--type=${type}`,
        `--predicate=${join(dir, type)}`,
      ]);
    }
    // The CLI has only a kubeconfig, so it reads this copy.
    const copy = (await promisify(gzip)(sbom)).toString('base64');
    if (copy.length <= MOST_STORED) await storeLog(cluster.kube, fn, release.spec.number, 'sbom', copy);
    return `Attached an SBOM and provenance to ${image}${isSigned ? ', and signed them' : ''}`;
  });
}
