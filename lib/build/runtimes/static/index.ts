import { parentOf } from '../../../source/snapshot.ts';
import { terminal } from '../../../support/errors.ts';
import { notHonoured } from '../../manifest.ts';
import { procfileCommand } from '../../procfile.ts';
import { nodeRecipe } from '../node/index.ts';
import { buildScriptName } from '../node/build-steps.ts';
import { readPackage } from '../node/package-json.ts';
import type { Context, Recipe, Runtime } from '../runtime.ts';
import { siteServer } from './site.ts';

const INDEX_PAGES = ['index.html', 'public/index.html', 'dist/index.html', 'build/index.html', 'www/index.html'];

async function recipe(context: Context): Promise<Recipe> {
  const { files, folder, build, images } = context;
  if (build.command ?? (files.has('package.json') && buildScriptName(await readPackage(folder))))
    return nodeRecipe(context, 'static');
  const page = files.first(...INDEX_PAGES);
  if (!page)
    throw terminal(
      'NoEntryPoint',
      `a static site needs one of ${INDEX_PAGES.join(', ')}; add it, or set build.command`,
    );
  const generator = files.first('_config.yml', 'hugo.toml', 'mkdocs.yml');
  if (!build.runtime && (generator ?? (await procfileCommand(files))))
    throw notHonoured(
      `${generator ?? 'Procfile'} needs a program that is not built in; add a Dockerfile, or set build.runtime to static to serve the files as they are`,
    );
  const { start, finding } = siteServer({}, page, parentOf(page));
  return {
    detected: { start: finding },
    images: { build: images.web, run: images.web },
    start,
    unshipped: /^(func|function)\.yaml$|^\.npmrc$/,
  };
}

export const staticSite: Runtime = { detect: (files) => files.first(...INDEX_PAGES), recipe };
