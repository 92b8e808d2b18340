import semver from 'semver';
import { imageFor } from '../../../support/base-images.ts';
import { cut } from '../../../support/text.ts';
import { notHonoured } from '../../manifest.ts';
import { chooseToolchain, newestOf, type Toolchain } from '../../toolchain.ts';
import { pinnedVersion, versionRange, type Declaration } from '../../versions.ts';
import type { Context } from '../runtime.ts';
import type { Modules } from './modules.ts';

export interface GoToolchain extends Toolchain {
  /** The value of GOTOOLCHAIN. `auto` fetches a patch that is newer than the image's. */
  selection: string;
}

/** Go's way to write a version, such as `go1.24.2` or `1.27rc1`. */
const VERSION = /^(?:go|v)?(1\.\d{1,4}(?:\.\d{1,4})?)((?:rc|beta)\d{1,2})?(?:-[\w.-]{1,40})?$/;
/** The first that the module proxy has. */
const FETCHABLE = '>=1.21.0';

function minimumOf(text: string | undefined, from: string): Declaration | undefined {
  if (!text) return undefined;
  const version = VERSION.exec(text)?.[1];
  if (!version) throw notHonoured(`${from} has the line "go ${cut(text, 40)}", which names no version; correct it`);
  return versionRange(`>=${version}`, from);
}

function exactly(text: string, from: string): Declaration {
  return versionRange(VERSION.exec(text)?.[1] ?? text, from);
}

function highestOf({ text }: Declaration): string | undefined {
  return VERSION.test(text) ? (semver.valid(newestOf(text)) ?? undefined) : undefined;
}

function meets(named: Declaration, minimum: Declaration | undefined): boolean {
  const highest = highestOf(named);
  return !minimum || !highest || minimum.accepts(highest);
}

/** What a version manager's file and the `toolchain` line name. Of the two, the go command runs the newer. */
async function namedVersions(
  { folder }: Context,
  top: Modules['top'] | undefined,
  minimum?: Declaration,
): Promise<Declaration[]> {
  const pinned = await pinnedVersion(folder, ['.go-version'], ['go', 'golang']);
  const managed = pinned && { ...exactly(pinned.text, pinned.from), inherited: pinned.inherited };
  const line = top?.file.toolchain;
  const toolchain =
    line && line !== 'default' ? exactly(line, `toolchain in ${top.folder.pathOf(top.name)}`) : undefined;
  if (!toolchain || !meets(toolchain, minimum)) return managed ? [managed] : [];
  if (!managed || managed.accepts(highestOf(toolchain) ?? '')) return [toolchain];
  return [meets(managed, versionRange(`>=${toolchain.text}`, '')) ? managed : toolchain];
}

/** The `go` line is a minimum. Every other declaration names the version to use. */
export async function goToolchain(context: Context, modules: Modules | undefined): Promise<GoToolchain> {
  const { build, images } = context;
  const top = modules?.top;
  const minimum = top && minimumOf(top.file.go, top.folder.pathOf(top.name));
  const named = build.version
    ? [versionRange(build.version, 'build.version')]
    : await namedVersions(context, top, minimum);
  const [chosen] = named.filter((one) => !one.inherited || meets(one, minimum));
  if (chosen && minimum && !meets(chosen, minimum))
    throw notHonoured(
      `${chosen.from} asks for Go ${chosen.text}, but ${minimum.from} needs ${minimum.text}; raise the first`,
    );

  // One fixed image runs any other version through the module proxy.
  const { fixed, build: image, run } = images.languages.go;
  if (fixed && chosen && semver.valid(chosen.text) && semver.satisfies(chosen.text, FETCHABLE)) {
    const version = { value: chosen.text, from: `${chosen.from} (${chosen.text})` };
    return { version, images: { build: imageFor(image, chosen.text), run }, selection: `go${chosen.text}` };
  }
  const declared = chosen ? [{ ...chosen, inherited: false }] : [minimum];
  const toolchain = chooseToolchain(context, 'go', declared);
  // Left to itself, the go command would follow a `toolchain` line that build.version overrides.
  return { ...toolchain, selection: build.version && top?.file.toolchain ? 'local' : 'auto' };
}
