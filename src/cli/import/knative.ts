import { runtimeCalled } from '../../../crds/source.ts';
import { readFuncYaml, type FuncYaml } from '../../../lib/source/func-yaml.ts';
import { compact } from '../../../lib/source/yaml-field.ts';
import { functionManifest, type Imported, type ImportOptions, type Input, type Spec } from './imported.ts';

export function fromFuncYaml({ name: file, bytes }: Input, options: ImportOptions): Imported {
  const func = readFuncYaml(bytes);
  if (!func.name) throw new Error(`${file}: name is missing; add it`);
  const notes = func.ignored.map((field) => `${func.name}: ${field} is not carried over`);
  const spec = fromSource(func, options, notes) ?? fromImage(func, file, notes);
  return { functions: [functionManifest(func.name, options.namespace ?? func.origin.namespace, spec, notes)], notes };
}

/** The operator reads func.yaml at each commit. Copies of its settings in the spec would win over later edits. */
function fromSource({ name, runtime, origin }: FuncYaml, options: ImportOptions, notes: string[]): Spec | undefined {
  const [url, fragment] = (options.git ?? origin.url)?.split('#') ?? [];
  if (!url) return undefined;
  const isKnown = runtime === undefined || runtimeCalled(runtime) !== undefined;
  if (!isKnown) notes.push(`${name}: the runtime ${runtime} is not built in; add a Dockerfile to the project`);
  if (origin.image ?? origin.registry) {
    notes.push(
      `${name}: image and registry are not carried over; set build.repository to push outside the operator's registry`,
    );
  }
  const git = compact({
    url,
    revision: options.revision ?? fragment ?? origin.revision,
    path: options.path ?? origin.path,
  });
  return { source: { git }, ...(!isKnown && { build: { runtime: 'dockerfile' } }) };
}

function fromImage(func: FuncYaml, file: string, notes: string[]): Spec {
  const { name, origin, settings, replicas, autoscale, format } = func;
  const image = origin.image ?? (origin.registry && `${origin.registry.replace(/\/$/, '')}/${name}:latest`);
  if (!image) throw new Error(`${file} names no repository and no image; pass --git URL`);
  notes.push(`${name}: it runs the image that func built; pass --git URL to build from source instead`);
  if (format === 'cloudevent')
    notes.push(`${name}: invoke is not carried over; set format: cloudevent on each Invocation`);
  return compact({ image, deploy: compact({ replicas, autoscale, ...settings }) });
}
