import { pinnedVersion, versionRange, type Declaration } from '../../versions.ts';
import type { Package } from './package-json.ts';
import type { Packages } from './workspace.ts';

const LTS_NAMES: Record<string, string> = {
  fermium: '14',
  gallium: '16',
  hydrogen: '18',
  iron: '20',
  jod: '22',
  krypton: '24',
};

/** These stand for whatever is current, as the default is. */
const CURRENT = /^(node|latest|current|lts([/-]\*)?)$/i;

function declaredIn({ folder, volta, engines, devEngines }: Package): Declaration[] {
  const fields = {
    volta: volta.node,
    engines: engines.node,
    devEngines: devEngines?.runtime.find(({ name }) => name === 'node')?.version,
  };
  return Object.entries(fields).flatMap(([field, text]) =>
    text && !CURRENT.test(text) ? versionRange(text, `${field} in ${folder.pathOf('package.json')}`) : [],
  );
}

export async function declaredNodeVersions({ own, top }: Packages): Promise<Declaration[]> {
  const pinned = await pinnedVersion(own.folder, ['.nvmrc', '.node-version'], ['nodejs', 'node']);
  const text = pinned?.text.replace(/^lts[/-]([a-z]+)$/i, (all, name: string) => LTS_NAMES[name.toLowerCase()] ?? all);
  const pin = pinned && text && !CURRENT.test(text) ? [{ ...pinned, ...versionRange(text, pinned.from) }] : [];
  const above = top === own ? [] : declaredIn(top).map((one) => ({ ...one, inherited: true }));
  return [...pin, ...declaredIn(own), ...above];
}
