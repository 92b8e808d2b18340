// Stand-ins for the public images that the chart names, made for any version that conda-forge has.
import type { Sandbox } from '../instance.ts';
import { REGISTRY } from '../network.ts';
import { buildahImage } from './catalog.ts';
import { full, slim, withNginx, withTls } from './debian.ts';
import { ensureLayer } from './layer.ts';
import { IMAGES, RUNTIME_IMAGES } from './names.ts';
import { PATH, pushImage, type ImageRecipe } from './push.ts';
import { newestVersion } from './recipes.ts';
import { goImage, jdkImage, jreImage, nodeImage, PINNED_NODE, pythonImage, rustImage } from './runtimes.ts';

const { node, python, go, java, gradle, rust } = RUNTIME_IMAGES;

const VERSIONED: [template: string, condaPackage: string, recipe: (version: string) => ImageRecipe][] = [
  [node.build, 'nodejs', (version) => nodeImage(full, version)],
  [node.run, 'nodejs', (version) => nodeImage(slim, version)],
  [python.build, 'python', (version) => pythonImage(full, version)],
  [python.run, 'python', (version) => pythonImage(withTls, version)],
  [go.build, 'go', goImage],
  [java.build, 'openjdk', (version) => jdkImage(version, 'maven=3', 'mvn')],
  [java.run, 'openjdk', jreImage],
  // Gradle 9 needs Java 17.
  [gradle.build, 'openjdk', (version) => jdkImage(version, parseInt(version) < 17 ? 'gradle=8' : 'gradle=9', 'gradle')],
  [rust.build, 'rust', rustImage],
];

const FIXED: [image: string, recipe: ImageRecipe][] = [
  [IMAGES.buildah, buildahImage],
  [rust.run, { layers: [slim], config: { Env: [PATH], Cmd: ['bash'] } }],
  [IMAGES.web, { layers: [withNginx], config: { Env: [PATH], User: '101', Cmd: ['nginx', '-g', 'daemon off;'] } }],
];

const withoutHost = (image: string): string => image.slice(image.indexOf('/') + 1);

async function recipeFor(name: string): Promise<ImageRecipe | undefined> {
  for (const [template, condaPackage, recipe] of VERSIONED) {
    const wanted = new RegExp(`^${withoutHost(template).replace('{version}', '([\\d.]+)')}$`).exec(name)?.[1];
    if (!wanted) continue;
    // Each start pushes the pinned Node's slim image, and the full one must agree with it.
    if (condaPackage === 'nodejs' && `${PINNED_NODE}.`.startsWith(`${wanted}.`)) return recipe(PINNED_NODE);
    const version = await newestVersion(condaPackage, wanted);
    return version ? recipe(version) : undefined;
  }
  return FIXED.find(([image]) => withoutHost(image) === name)?.[1];
}

/** Makes an image such as `base/node:22-bookworm`, and pushes it to the registry. An unknown name pushes nothing. */
export async function makePublicImage(sandbox: Sandbox, name: string): Promise<void> {
  const recipe = await recipeFor(name);
  if (!recipe) return;
  const layers = await Promise.all(recipe.layers.map((layer) => ensureLayer(layer)));
  await pushImage(sandbox, `${REGISTRY}/${name}`, layers, recipe.config);
}
