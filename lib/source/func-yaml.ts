import type { Deploy, PodSettings } from '../../crds/deploy.ts';
import type { EnvVar } from '../../crds/fields.ts';
import { readEnvs, readLabels } from './func-yaml-env.ts';
import { readProbes, readQuantities, readScale, readVolumes } from './func-yaml-pod.ts';
import { readYamlDocuments } from './yaml-documents.ts';
import { compact, Field } from './yaml-field.ts';

/** What a Knative `func.yaml` asks for, in Funcflow's terms. */
export interface FuncYaml {
  name?: string;
  runtime?: string;
  format?: 'http' | 'cloudevent';
  buildEnv: EnvVar[];
  baseImage?: string;
  settings: PodSettings;
  replicas?: number;
  autoscale?: Deploy['autoscale'];
  /** Where func last built from, pushed to and deployed. Only `funcflow import` uses these. */
  origin: { namespace?: string; image?: string; registry?: string; url?: string; revision?: string; path?: string };
  /** The paths of the fields that are set and not honoured. */
  ignored: string[];
}

const FILE = 'func.yaml';
const MAX_BYTES = 256 * 1024;
const BOOKKEEPING = ['specVersion', 'version', 'created', 'imageDigest', 'template'];
const ORACLE_FN_KEYS = ['schema_version', 'entrypoint', 'cmd', 'build_image', 'run_image', 'triggers'];

/** Reads either layout: flat before func 0.34, then in `build`, `run` and `deploy`. */
export function readFuncYaml(bytes: Uint8Array): FuncYaml {
  const root = open(bytes);
  for (const key of BOOKKEEPING) root.at(key).skip();
  // In the flat layout `build` is a word that says where func builds.
  const hasSections = !(root.at('build').isText && root.at('build').isSet);
  if (!hasSections) root.at('build').skip();
  const find = (section: string, key: string) =>
    hasSections && root.at(section).at(key).isSet ? root.at(section).at(key) : root.at(key);
  const options = find('deploy', 'options');
  const pullSecret = find('deploy', 'imagePullSecret').text();
  const git = find('build', 'git');
  return {
    ...compact({
      name: root.at('name').text(),
      runtime: root.at('runtime').text(),
      format: readFormat(root.at('invoke').isSet ? root.at('invoke') : root.at('invocation').at('format')),
      baseImage: find('build', 'baseImage').text(),
    }),
    buildEnv: readEnvs(find('build', 'buildEnvs'), { wholeObjects: false }).env,
    settings: compact({
      ...readEnvs(find('run', 'envs'), { wholeObjects: true }),
      volumes: readVolumes(find('run', 'volumes')),
      resources: compact({
        requests: readQuantities(options.at('resources').at('requests')),
        limits: readQuantities(options.at('resources').at('limits')),
      }),
      probes: readProbes(find('deploy', 'healthEndpoints')),
      serviceAccountName: find('deploy', 'serviceAccountName').text(),
      imagePullSecrets: pullSecret ? [{ name: pullSecret }] : [],
      labels: readLabels(find('deploy', 'labels')),
      annotations: find('deploy', 'annotations').textMap(),
    }),
    ...readScale(options.at('scale')),
    origin: compact({
      namespace: [root.at('namespace').text(), root.at('deploy').at('namespace').text()].find(Boolean),
      image: [root.at('image').text(), root.at('deploy').at('image').text()].find(Boolean),
      registry: root.at('registry').text(),
      url: git.at('url').text(),
      revision: git.at('revision').text(),
      path: git.at('contextDir').text(),
    }),
    // Last, so that every other field has been read.
    ignored: root.unused(),
  };
}

function open(bytes: Uint8Array): Field {
  if (bytes.length > MAX_BYTES) throw new Error(`${FILE} is over 256 KiB; move large values to a ConfigMap`);
  const documents = readYamlDocuments(FILE, bytes);
  const root = new Field(FILE, documents[0]);
  if (documents.length > 1) root.fail('holds several YAML documents; keep one');
  const foreign = ORACLE_FN_KEYS.find((key) => root.has(key));
  if (foreign) {
    root.at(foreign).fail("belongs to Oracle Fn's format, not Knative's; remove the file and build with a Dockerfile");
  }
  return root;
}

function readFormat(field: Field): FuncYaml['format'] {
  const format = field
    .text()
    ?.toLowerCase()
    .replace(/^cloudevents$/, 'cloudevent');
  if (format === undefined || format === 'http' || format === 'cloudevent') return format;
  return field.fail('is not a known format; write http or cloudevent');
}
