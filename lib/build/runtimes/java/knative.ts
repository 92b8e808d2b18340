// What Knative's Quarkus and Spring Boot templates imply, as they have no func.yaml.
import { KNATIVE_PROBES } from '../../../support/probes.ts';
import type { Files } from '../../files.ts';
import type { Context, Recipe } from '../runtime.ts';
import { readProperties } from './properties.ts';
import type { Tool } from './tool.ts';

const SOURCES_READ = 20;
const RESOURCES = 'src/main/resources';

async function probesOf(files: Files, tool: Tool): Promise<Recipe['probes']> {
  if (
    files.paths.some((path) => path.startsWith(`${RESOURCES}/application`) && !path.endsWith('/application.properties'))
  )
    return undefined;
  const settings = readProperties(await files.text(`${RESOURCES}/application.properties`));
  const movesEndpoints = [...settings.keys()].some((key) =>
    /management\.|(context|base)-path|http\.root-path/.test(key),
  );
  if (movesEndpoints) return undefined;
  const health = ['root', 'liveness', 'readiness'].map((name) => settings.get(`quarkus.smallrye-health.${name}-path`));
  if (tool.uses('quarkus-smallrye-health') && health.join() === '/health,liveness,readiness') return KNATIVE_PROBES;
  const isOpen = tool.uses('spring-boot-starter-actuator') && !tool.uses('spring-boot-starter-security');
  return isOpen ? { readiness: { httpGet: { path: '/actuator/health' } } } : undefined;
}

async function takesEvents(files: Files): Promise<boolean> {
  const sources = files.paths.filter((path) => path.startsWith('src/main/java/functions/')).slice(0, SOURCES_READ);
  for (const path of sources) if (/CloudEvent(<|MessageUtils)/.test((await files.text(path)) ?? '')) return true;
  return false;
}

export async function knativeSettings(
  { files, format }: Context,
  tool: Tool,
): Promise<Pick<Recipe, 'probes' | 'format'>> {
  const isFunction = ['quarkus-funqy-knative-events', 'quarkus-funqy-http', 'spring-cloud-starter-function-web'].some(
    (name) => tool.uses(name),
  );
  if (!isFunction) return {};
  return {
    probes: await probesOf(files, tool),
    format: format ?? ((await takesEvents(files)) ? 'cloudevent' : undefined),
  };
}
