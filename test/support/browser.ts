import { existsSync } from 'node:fs';
import { execa } from 'execa';
import { chromium, type Browser } from 'playwright-core';

const CHROMIUM = '/usr/bin/chromium';

/** Debian's Chromium, installed on first use. */
export async function launchBrowser(): Promise<Browser> {
  if (!existsSync(CHROMIUM)) {
    const apt = execa({ env: { DEBIAN_FRONTEND: 'noninteractive' } });
    await apt({ reject: false })`apt-get update`;
    await apt`apt-get -o DPkg::Lock::Timeout=120 install --yes --no-install-recommends chromium fonts-dejavu-core`;
  }
  return chromium.launch({ executablePath: CHROMIUM, args: ['--no-proxy-server'] });
}
