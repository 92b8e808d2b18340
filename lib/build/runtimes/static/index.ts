import { joinPaths, parentOf } from '../../../source/snapshot.ts';
import { terminal } from '../../../support/errors.ts';
import type { Files } from '../../files.ts';
import { notHonoured } from '../../manifest.ts';
import { procfileCommand } from '../../procfile.ts';
import { nodeRecipe } from '../node/index.ts';
import { buildScriptName } from '../node/build-steps.ts';
import { readPackage } from '../node/package-json.ts';
import type { Context, Recipe, Runtime } from '../runtime.ts';
import { siteServer } from './site.ts';

const INDEX_PAGES = ['index.html', 'public/index.html', 'dist/index.html', 'build/index.html', 'www/index.html'];

/** A Staticfile, as on Cloud Foundry, may name the site's folder. */
async function indexPages(files: Files): Promise<string[]> {
  const root = /^root:[ \t]{0,16}["']?([\w./-]{1,200})/m.exec((await files.text('Staticfile')) ?? '')?.[1];
  return root ? [joinPaths(root, 'index.html')] : INDEX_PAGES;
}

async function recipe(context: Context): Promise<Recipe> {
  const { files, folder, build, images } = context;
  if (build.command ?? (files.has('package.json') && buildScriptName(await readPackage(folder))))
    return nodeRecipe(context, 'static');
  const pages = await indexPages(files);
  const page = files.first(...pages);
  if (!page)
    throw terminal('NoEntryPoint', `a static site needs one of ${pages.join(', ')}; add it, or set build.command`);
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

export const staticSite: Runtime = { detect: (files) => files.first(...INDEX_PAGES, 'Staticfile'), recipe };
