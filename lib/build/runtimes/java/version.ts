import { cut } from '../../../support/text.ts';
import type { Folder } from '../../files.ts';
import { notHonoured } from '../../manifest.ts';
import { chooseToolchain, type Toolchain } from '../../toolchain.ts';
import { pinnedVersion, type Declaration } from '../../versions.ts';
import type { Context } from '../runtime.ts';
import { readProperties } from './properties.ts';
import type { Level, Tool } from './tool.ts';

/** The major version in `17`, `1.8`, `21.0.2-tem`, `temurin-17.0.9+9`, `openjdk64-11.0.2` or GraalVM's `22.3.r17-grl`. */
export function majorOf(text: string): number | undefined {
  const digits = /(?:\.r|java)(\d{1,2})\b/.exec(text) ?? /(?:^|-)(?:1\.)?(\d{1,2})(?!\d)/.exec(text);
  return digits ? Number(digits[1]) : undefined;
}

export function levelOf(text: string | undefined, from: string): Level[] {
  const major = text ? majorOf(text) : undefined;
  return text && major ? [{ major, text, from }] : [];
}

/** The libraries of older Spring Boots cannot read the classes of newer JDKs. */
export function springBootCeiling(version: string | undefined, from: string): Level[] {
  const [major = NaN, minor = 0] = (version ?? '').split('.').map(Number);
  const newest = major < 2 ? 8 : major === 2 && minor < 5 ? 11 : major === 2 || (major === 3 && minor < 2) ? 17 : 0;
  return version && newest ? [{ major: newest, text: `Spring Boot ${cut(version, 30)}`, from }] : [];
}

async function pinOf(folder: Folder): Promise<Omit<Declaration, 'accepts'> | undefined> {
  const managed = await pinnedVersion(folder, ['.java-version'], ['java']);
  for (const place of folder.upwards()) {
    for (const [file, key] of [
      ['system.properties', 'java.runtime.version'],
      ['.sdkmanrc', 'java'],
    ] as const) {
      const text = readProperties(await place.text(file))
        .get(key)
        ?.replace(/^"(.*)"$/, '$1');
      if (text) return { text, from: place.pathOf(file), inherited: place !== folder };
    }
    if (managed && place.pathOf(managed.from.slice(managed.from.lastIndexOf('/') + 1)) === managed.from) return managed;
  }
  return managed;
}

function exactly({ text, from, inherited }: Omit<Declaration, 'accepts'>): Declaration {
  const major = majorOf(text);
  if (!major)
    throw notHonoured(
      `${from} asks for "${cut(text, 60)}", which is no version of Java; write one there, or set build.version`,
    );
  // Images are by major version, and `1.8` must lead to the one called 8.
  return { text: String(major), from, inherited, accepts: (version) => parseInt(version) === major };
}

function atLeast({ major, from }: Level): Declaration {
  return { text: `${major} or later`, from, accepts: (version) => parseInt(version) >= major };
}

function atMost({ major, text, from }: Level): Declaration {
  return { text: `${major} or earlier, for ${text}`, from, accepts: (version) => parseInt(version) <= major };
}

/** JDKs drop the oldest source levels as they go. */
function compilerCeiling({ major, text, from }: Level): Level[] {
  return major < 8 ? [{ major: major === 7 ? 17 : major === 6 ? 11 : 8, text: `source level ${text}`, from }] : [];
}

/** A pin is exact, and a source level a minimum. What is known of old tools only steers a choice that is left open. */
export async function chooseJava(
  context: Context,
  { language, toolchain, floors, ceilings }: Tool,
): Promise<Toolchain> {
  const choose = (...declared: (Declaration | undefined)[]): Toolchain => chooseToolchain(context, language, declared);
  if (context.build.version) return choose();
  const pin = await pinOf(context.folder);
  const [floor] = floors.toSorted((a, b) => b.major - a.major);
  const minimum = floor && atLeast(floor);
  if (toolchain) {
    const compiler = choose(exactly(toolchain), minimum);
    if (!pin) return compiler;
    const { version, images } = choose(exactly(pin), atLeast(toolchain));
    return { version, images: { build: compiler.images.build, run: images.run } };
  }
  if (pin) return choose(exactly(pin), minimum);
  const [ceiling] = [...ceilings, ...floors.flatMap(compilerCeiling)]
    .filter(({ major }) => major >= (floor?.major ?? 0))
    .sort((a, b) => a.major - b.major);
  return choose(minimum, ceiling && atMost(ceiling));
}
