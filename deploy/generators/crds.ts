import { definitions } from './definitions.ts';
import { yamlFile, type Files } from './output.ts';

/** A chart cannot read outside its folder, so it gets its own copy. */
export function crdFiles(): Files {
  return Object.fromEntries(
    Object.entries(definitions()).flatMap(([plural, definition]) => [
      [`crds/generated/${plural}.yaml`, yamlFile(definition)],
      [`deploy/chart/files/crds/${plural}.yaml`, yamlFile(definition)],
    ]),
  );
}
