import semver from 'semver';
import { z } from 'zod';
import { cut } from '../../../support/text.ts';
import type { Folder } from '../../files.ts';
import { notHonoured, readToml } from '../../manifest.ts';
import { chooseToolchain, type Toolchain } from '../../toolchain.ts';
import { pinnedVersion, versionRange, type Declaration } from '../../versions.ts';
import type { Context } from '../runtime.ts';
import type { Crate } from './crate.ts';

type Pin = Omit<Declaration, 'accepts'>;

const toolchainFile = z.object({
  toolchain: z.object({ channel: z.string().optional(), path: z.string().optional() }),
});

/** As rustup reads them: the nearest file, which without `.toml` may hold just the channel. */
async function rustupChannel(folder: Folder): Promise<Pin | undefined> {
  for (const place of folder.upwards()) {
    for (const file of ['rust-toolchain', 'rust-toolchain.toml']) {
      const content = (await place.text(file))?.trim();
      if (!content) continue;
      const from = place.pathOf(file);
      const { channel, path } = /[=[]/.test(content)
        ? readToml(from, content, toolchainFile).toolchain
        : { channel: content, path: undefined };
      return { text: channel ?? path ?? 'stable', from, inherited: place !== folder };
    }
  }
  return undefined;
}

function release(pin: Pin | undefined): Declaration | undefined {
  if (!pin) return undefined;
  const channel = pin.text.replace(/-(x86_64|aarch64)-.*/s, '');
  if (channel === 'stable') return undefined;
  if (!/^\d+(\.\d+){0,2}$/.test(channel))
    throw notHonoured(
      `${pin.from} asks for the toolchain "${cut(pin.text, 60)}", and only stable releases of Rust have an image; name one there, set build.version, or add a Dockerfile`,
    );
  return { ...versionRange(channel, pin.from), inherited: pin.inherited };
}

function minimumOf({ manifest, path }: Crate, top: Crate): Declaration | undefined {
  const own = manifest.package?.['rust-version'];
  const [text, from] =
    typeof own === 'object' ? [top.manifest.workspace?.package?.['rust-version'], top.path] : [own, path];
  const oldest = text && semver.coerce(text.slice(0, 32));
  return oldest ? { text: `${text} or later`, from, accepts: (version) => semver.gte(version, oldest) } : undefined;
}

export async function chooseRust(context: Context, built: Crate, top: Crate): Promise<Toolchain> {
  if (context.build.version) return chooseToolchain(context, 'rust', []);
  const pins = [await rustupChannel(context.folder), await pinnedVersion(context.folder, ['.rust-version'], ['rust'])];
  return chooseToolchain(context, 'rust', [...pins.map(release), minimumOf(built, top)]);
}
