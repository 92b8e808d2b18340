import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Keychain } from '../../registry/keychain.ts';
import { terminal } from '../../support/errors.ts';
import { inMiB } from '../../support/limits.ts';
import type { BuildServices } from '../services.ts';

const SCAN_MILLISECONDS = 15 * 60_000;

/** Lists an image's packages with syft, as CycloneDX. It unpacks the image into `dir`, and runs nothing of it. */
export async function scanImage(
  { registry, settings }: BuildServices,
  keychain: Keychain,
  { image, architecture, dir }: { image: string; architecture: string; dir: string },
  signal: AbortSignal,
): Promise<Buffer> {
  const mostBytes = settings.workDiskBytes / 3;
  const tooLarge = new AbortController();
  const measure = async (): Promise<void> => {
    const { stdout } = await execa('du', ['--summarize', '--bytes', dir], { reject: false });
    if (parseInt(stdout) > mostBytes) tooLarge.abort();
  };
  const timer = setInterval(() => void measure(), 1000);
  const file = join(dir, 'sbom.json');
  const env = {
    TMPDIR: dir,
    GOMAXPROCS: '1',
    GOMEMLIMIT: '512MiB',
    SYFT_CHECK_FOR_APP_UPDATE: 'false',
    SYFT_FILE_METADATA_SELECTION: 'none',
    SYFT_REGISTRY_INSECURE_USE_HTTP: String(registry.isInsecure(image)),
    SYFT_REGISTRY_INSECURE_SKIP_TLS_VERIFY: String(registry.isInsecure(image)),
  };
  // A Rust program does not name its crates, so its lock file is read.
  const args = [
    'scan',
    `registry:${image}`,
    `--platform=linux/${architecture}`,
    `--output=cyclonedx-json=${file}`,
    '--select-catalogers=+rust-cargo-lock-cataloger',
  ];
  try {
    await registry.run(keychain, {
      program: 'syft',
      args,
      images: [image],
      env,
      timeout: SCAN_MILLISECONDS,
      signal: AbortSignal.any([signal, tooLarge.signal]),
    });
  } catch (error) {
    if (!tooLarge.signal.aborted) throw error;
    throw terminal(
      'ImageTooLarge',
      `the image unpacks to over ${inMiB(mostBytes)}; raise the chart's workDisk.sizeLimit`,
    );
  } finally {
    clearInterval(timer);
  }
  return readFile(file);
}
