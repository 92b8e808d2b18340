// Stays in a builder and does what plain `tsc` does, without parsing again the files that have not changed. It checks
// and emits everything each time. It reads a folder from one pipe, and answers `done` or `declined` on the other.
const fs = module.require('node:fs');

const [compiler, requests, answers] = process.argv.slice(2);
const ts = module.require(compiler);
let parsed = new Map();
let parsedWith;

function compile(folder) {
  process.chdir(folder);
  const system = { ...ts.sys, getCurrentDirectory: () => folder, onUnRecoverableConfigFileDiagnostic() {} };
  const config = ts.getParsedCommandLineOfConfigFile(`${folder}/tsconfig.json`, {}, system);
  if (
    !config ||
    config.errors.length > 0 ||
    config.projectReferences ||
    config.options.composite ||
    config.options.incremental
  )
    return false;
  const settings = JSON.stringify(config.options);
  const earlier = settings === parsedWith ? parsed : new Map();
  [parsed, parsedWith] = [new Map(), settings];

  const host = ts.createCompilerHost(config.options);
  const { getSourceFile } = host;
  host.getCurrentDirectory = () => folder;
  host.jsDocParsingMode = ts.JSDocParsingMode?.ParseForTypeErrors;
  host.getSourceFile = (name, options, ...rest) => {
    // Only packages' declarations are kept. They are most of the work, and emitting does not touch them.
    if (!name.includes('/node_modules/') || !/\.d\.[cm]?ts$/.test(name)) return getSourceFile(name, options, ...rest);
    const key = `${name} ${options.impliedNodeFormat}`;
    const known = earlier.get(key);
    const file = known && known.text === host.readFile(name) ? known : getSourceFile(name, options, ...rest);
    parsed.set(key, file);
    return file;
  };
  const program = ts.createProgram({ rootNames: config.fileNames, options: config.options, host });
  // The real command reports any error, in its own words.
  return ts.getPreEmitDiagnostics(program).length === 0 && program.emit().diagnostics.length === 0;
}

for (;;) {
  const folder = fs.readFileSync(requests, 'utf8').slice(0, -1);
  const answer = fs.openSync(answers, 'w');
  let isDone = false;
  try {
    isDone = compile(folder);
  } catch {
    parsedWith = undefined;
  }
  process.chdir('/');
  fs.writeSync(answer, isDone ? 'done\n' : 'declined\n');
  fs.closeSync(answer);
  // A large project's compiler would hold too much of the node while it idles.
  if (process.memoryUsage.rss() > 700e6) break;
}
