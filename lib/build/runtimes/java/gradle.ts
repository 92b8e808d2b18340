// Gradle's build files are programs, so only their usual spellings are understood.
import { Folder } from '../../files.ts';
import { lines } from '../../shell.ts';
import type { Context, Workspace } from '../runtime.ts';
import { readProperties } from './properties.ts';
import { wrapperOf, type Level, type Tool, type Wrapper } from './tool.ts';
import { levelOf, springBootCeiling } from './version.ts';

export const GRADLE_SETTINGS = ['settings.gradle', 'settings.gradle.kts'];
export const GRADLE_BUILDS = ['build.gradle', 'build.gradle.kts'];
const SCRIPTS_READ = 100;

const TOOLCHAIN = /(?:JavaLanguageVersion\.of|jvmToolchain) ?\( ?["']?([\w.]{1,40})/;
const LEVEL =
  /(?:(?:source|target)Compatibility|options\.release)(?: ?= ?|\.set\(| )(?:JavaVersion\.(?:toVersion\()?)?["']?([\w.]{1,40})/;
const SPRING_BOOT =
  /(?:org\.springframework\.boot["']\)? version ?\(?["']|spring-boot-gradle-plugin:|springBootVersion ?= ?["'])(\d[\w.]{0,30})/;
/** The first Gradle that runs on each Java. */
const RUNS_ON: [gradle: number, java: number][] = [
  [9.01, 25],
  [8.05, 21],
  [7.03, 17],
  [5, 11],
  [0, 8],
];

interface Script {
  path: string;
  /** Without comment lines, and with single spaces. */
  code: string;
}

async function scriptsIn(folder: Folder, paths: string[]): Promise<Script[]> {
  const scripts = [];
  for (const path of paths.slice(0, SCRIPTS_READ)) {
    const code = (await folder.text(path))?.split('\n').filter((line) => !/^(\/\/|\/?\*)/.test(line.trimStart()));
    if (code) scripts.push({ path: folder.pathOf(path), code: code.join(' ').replace(/\s+/g, ' ') });
  }
  return scripts;
}

/** The nearest settings file's whole folder, with the builds that it includes. */
async function buildOf(folder: Folder): Promise<{ top: Folder; workspace?: Workspace }> {
  for (const top of folder.upwards()) {
    const [settings] = await scriptsIn(top, GRADLE_SETTINGS);
    if (!settings) continue;
    const included = [...settings.code.matchAll(/includeBuild ?\(? ?["']([^"'$]{1,200})["']/g)].slice(0, SCRIPTS_READ);
    const folders = [top, ...included.map(([, path = '']) => top.folder(path))];
    const root = Folder.around(top, folders);
    if (root.path === folder.path) break;
    return {
      top,
      workspace: {
        root,
        from: settings.path,
        folders: folders.map((one) => root.relative(one)),
        files: [],
        toolFiles: [],
      },
    };
  }
  return { top: folder };
}

function wrapperLevels(wrapper: Wrapper | undefined): Pick<Tool, 'floors' | 'ceilings'> {
  if (!wrapper) return { floors: [], ceilings: [] };
  const [major = 0, minor = 0] = wrapper.version.split('.').map((part) => parseInt(part));
  const newest = RUNS_ON.find(([first]) => major + minor / 100 >= first - 0.001)?.[1] ?? 8;
  const cause = { text: `Gradle ${wrapper.version}`, from: wrapper.manager.from };
  return {
    floors: major >= 9 ? [{ major: 17, ...cause }] : [],
    ceilings: newest < 25 ? [{ major: newest, ...cause }] : [],
  };
}

export async function gradle({ folder, files }: Context, procfile = ''): Promise<Tool> {
  const { top, workspace } = await buildOf(folder);
  const wrapper = await wrapperOf('Gradle', [top]);
  const isScript = (path: string): boolean => /\.gradle(\.kts)?$/.test(path);
  const shared =
    top.path === folder.path
      ? []
      : [
          ...GRADLE_BUILDS,
          ...(await top.paths()).filter((path) => /^(buildSrc|build-logic|gradle)\//.test(path) && isScript(path)),
        ];
  const scripts = [
    ...(await scriptsIn(
      folder,
      files.paths.filter(isScript).sort((a, b) => a.split('/').length - b.split('/').length),
    )),
    ...(await scriptsIn(top, shared)),
  ];
  const properties = readProperties(await top.text('gradle.properties'));
  const levels = (pattern: RegExp): Level[] =>
    scripts.flatMap(({ path, code }) => {
      const word = pattern.exec(code)?.[1] ?? '';
      return levelOf(properties.get(word.split('.')[0] ?? '') ?? word.replace('VERSION_', '').replace('_', '.'), path);
    });
  const mentions = (pattern: RegExp): boolean => scripts.some(({ code }) => pattern.test(code));
  const { floors, ceilings } = wrapperLevels(wrapper);
  const file = folder.pathOf(files.first(...GRADLE_BUILDS, ...GRADLE_SETTINGS) ?? 'build.gradle');
  // Heroku runs `stage`, so that is what makes the files that a Procfile names.
  const isStaged = procfile && mentions(/\btask stage\b|\b(task|register|create)(<\w{1,40}>)? ?\( ?["']stage["']/);
  const tasks = isStaged ? 'stage' : procfile.includes('build/install/') ? 'assemble installDist' : 'assemble';
  return {
    language: 'gradle',
    file,
    manager: wrapper?.manager ?? { value: "the image's Gradle", from: file },
    workspace,
    toolchain: levels(TOOLCHAIN)[0],
    floors: [...levels(LEVEL), ...floors],
    ceilings: [
      ...ceilings,
      ...scripts.flatMap(({ path, code }) => springBootCeiling(SPRING_BOOT.exec(code)?.[1], path)),
    ],
    setup: lines(
      'use_gradle',
      wrapper?.setup,
      // Gradle leaves the jars of earlier versions.
      "find /app -name .funcflow -prune -o -type d -path '*/build/libs' -prune -exec rm -rf {} +",
    ),
    command: `gradle --console=plain ${tasks}`,
    output: 'build',
    uses: (artifact) => scripts.some(({ code }) => code.includes(`:${artifact}`)),
    manifests: [
      ...scripts.map(({ path }) => path),
      ...['gradle.properties', 'gradle/libs.versions.toml'].map((name) => top.pathOf(name)),
    ],
  };
}
