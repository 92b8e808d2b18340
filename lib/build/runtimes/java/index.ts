import { posix } from 'node:path';
import { notHonoured } from '../../manifest.ts';
import { procfileCommand } from '../../procfile.ts';
import { lines, shellWords, userCommand } from '../../shell.ts';
import { entrypointFile, LIBRARIES, OUTPUT, type Context, type Recipe, type Runtime } from '../runtime.ts';
import { gradle, GRADLE_BUILDS, GRADLE_SETTINGS } from './gradle.ts';
import { knativeSettings } from './knative.ts';
import { maven } from './maven.ts';
import type { Tool } from './tool.ts';
import { chooseJava } from './version.ts';

const BUILD_FILES = ['pom.xml', ...GRADLE_BUILDS, ...GRADLE_SETTINGS];
const HELPERS = ['Jar.java', 'Layers.java', 'Resident.java', 'Ship.java', 'Trust.java', 'funcflow.gradle'];
const BUILD_TOOL = /^(sh |bash )?(\.\/)?(mvn|gradle)w?(\s|$)/;
/** The build links this to the jar that it finds. */
const RUN_JAR = 'java $JAVA_OPTS -jar /app/.funcflow/app.jar';

// Classes, compiled code and threads take about 200 MiB beside the heap, which is much of a small pod.
const MEMORY_LIMIT = '$(cat /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes 2>/dev/null)';
const isBelow = (bytes: number): string => `[ "${MEMORY_LIMIT}" -lt ${bytes} ] 2>/dev/null`;
/** With no limit the share is of the whole node's memory, so it stays the JVM's own quarter. */
const HEAP_PERCENT = `$(if ${isBelow(2 ** 30)}; then echo 50; elif ${isBelow(2 ** 50)}; then echo 75; else echo 25; fi)`;
const EXPORTS = [
  'SERVER_PORT="$PORT" QUARKUS_HTTP_PORT="$PORT" MICRONAUT_SERVER_PORT="$PORT"',
  `JAVA_TOOL_OPTIONS="-XX:MaxRAMPercentage=${HEAP_PERCENT} -XX:+ExitOnOutOfMemoryError $JAVA_TOOL_OPTIONS"`,
  // Files have one time in every release, so browsers would keep the old ones.
  'SPRING_WEB_RESOURCES_CACHE_USELASTMODIFIED="${SPRING_WEB_RESOURCES_CACHE_USELASTMODIFIED:-false}"',
];

/** Of a project with both build files, its own commands may tell which is in use. */
function toolOf(context: Context, procfile: string | undefined): Promise<Tool> {
  const { files, build } = context;
  const wantsGradle = /\bgradlew?\b/.test(build.command ?? '') || /\bbuild\/(libs|install)\//.test(procfile ?? '');
  const isGradle = files.first(...GRADLE_BUILDS, ...GRADLE_SETTINGS) && (wantsGradle || !files.has('pom.xml'));
  return isGradle ? gradle(context, procfile) : maven(context);
}

async function recipe(context: Context): Promise<Recipe> {
  const { files, folder, build } = context;
  const procfile = await procfileCommand(files);
  if (procfile && BUILD_TOOL.test(procfile.value))
    throw notHonoured(
      'the Procfile runs Maven or Gradle, which are not in the image; have it run java -jar, or remove it so that the jar is found',
    );
  const tool = await toolOf(context, procfile?.value);
  const { version, images } = await chooseJava(context, tool);
  const { manager, workspace, advice } = tool;
  const start = procfile ?? (advice ? undefined : { value: RUN_JAR, from: tool.file });
  const mode = procfile || advice ? 'all' : 'choose';
  const root = workspace?.root ?? folder;
  return {
    detected: {
      version,
      manager,
      build: build.command ? { value: build.command, from: 'build.command' } : { value: tool.command, from: tool.file },
      start,
    },
    images,
    workspace,
    environment: entrypointFile('java.sh'),
    jobFiles: Object.fromEntries(HELPERS.map((name) => [`java/${name}`, entrypointFile(name)])),
    build: {
      script: lines(
        tool.setup,
        build.command
          ? lines(userCommand(build.command), tool.afterUserCommand)
          : (tool.residentCommand ?? tool.command),
        shellWords(['helper', 'Ship', '/app', OUTPUT, LIBRARIES, tool.output, mode, tool.mainClass ?? '']),
      ),
      output: 'files-and-libraries',
      cache: {
        manifests: {
          paths: tool.manifests.map((path) => posix.relative(`/${root.path}`, `/${path}`)),
          generated: { setup: tool.setup, command: build.command ?? tool.command },
        },
        paths: ['.funcflow/java'],
      },
    },
    start: { command: start?.value, advice, exports: EXPORTS },
    ...(await knativeSettings(context, tool)),
  };
}

export const java: Runtime = { detect: (files) => files.first(...BUILD_FILES), recipe };
