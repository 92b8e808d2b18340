// Each language from conda-forge, laid out as in its public image.
import { TOOLSETS } from '../../bootstrap/toolchain.js';
import { full, withGit, withTls } from './debian.ts';
import type { LayerRecipe } from './layer.ts';
import { PATH, type ImageRecipe } from './push.ts';
import { condaLayer } from './recipes.ts';

export const PINNED_NODE = TOOLSETS.node.join().replace('nodejs=', '');

const pathWith = (folder: string): string => PATH.replace('=', `=${folder}:`);

/** Removes all of a folder but the names that match. */
function keepOnly(folder: string, ...patterns: string[]): string {
  const others = patterns.map((pattern) => `! -name '${pattern}'`).join(' ');
  return `find ${folder} -mindepth 1 -maxdepth 1 ${others} -exec rm -rf {} +`;
}

// A conda package brings its own libraries. The system's compiler must not link to those.
const HIDE_LIBRARIES = [
  `find lib -maxdepth 1 -type l -name '*.so' ! -name 'libpython*' -delete`,
  'rm -rf lib/cmake lib/libgcc_s*.so',
];

export function nodeLayer(version: string): LayerRecipe {
  return condaLayer(`node-${version}`, [`nodejs==${version}`, 'yarn=1.22'], {
    script: [
      ...HIDE_LIBRARIES,
      keepOnly('bin', 'node', 'npm', 'npx', 'corepack', 'yarn*'),
      'for header in uv uv.h openssl; do [ -e include/node/$header ] || mv include/$header include/node; done',
      keepOnly('include', 'node'),
      'rm -rf lib/pkgconfig sbin ssl/*.pem',
      // The public Node has OpenSSL built in. Under another name of the same length, no addon can load this copy.
      `for file in bin/node $(find lib -maxdepth 1 -type f -name '*.so.*' ! -name 'libicu*'); do`,
      String.raw`  LC_ALL=C sed -i 's/libssl\.so\./libssl.in./g; s/libcrypto\.so\./libcrypto.in./g' $file`,
      'done',
      'for file in lib/libssl.so.* lib/libcrypto.so.*; do mv $file ${file%.so.*}.in.${file#*.so.}; done',
    ],
  });
}

export function nodeImage(root: LayerRecipe, version: string): ImageRecipe {
  return { layers: [root, nodeLayer(version)], config: { Env: [PATH, `NODE_VERSION=${version}`], Cmd: ['node'] } };
}

export function pythonImage(root: LayerRecipe, version: string): ImageRecipe {
  const python = condaLayer(`python-${version}`, [`python==${version}`, 'pip'], {
    script: [
      ...HIDE_LIBRARIES,
      // The public images have these only before 3.12.
      `if bin/python -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then`,
      '  rm -rf lib/python*/site-packages/setuptools* lib/python*/site-packages/wheel* lib/python*/site-packages/packaging*',
      '  rm -rf lib/python*/site-packages/pkg_resources lib/python*/site-packages/*distutils*',
      'fi',
      keepOnly('bin', 'python*', 'pip*', 'pydoc*'),
      keepOnly('include', 'python*'),
      keepOnly('lib/pkgconfig', 'python*'),
      'rm -rf compiler_compat share/python_compiler_compat sbin x86_64-conda*',
      'ln -sf /etc/ssl/certs/ca-certificates.crt ssl/cacert.pem',
      'find . -name __pycache__ -prune -exec rm -rf {} +',
    ],
  });
  return { layers: [root, python], config: { Env: [PATH, `PYTHON_VERSION=${version}`], Cmd: ['python3'] } };
}

export function goImage(version: string): ImageRecipe {
  const go = condaLayer(`go-${version}`, [`go==${version}`], {
    alone: true,
    // conda's Go has the names of conda's compilers built in.
    script: [
      keepOnly('.', 'go'),
      'rm -rf go/test',
      // A copy, as the file is a hard link into the package cache.
      '[ ! -e go/go.env ] || sed -i "" go/go.env',
      `printf '%s\\n' '' CC=gcc CXX=g++ CGO_ENABLED=1 >> go/go.env`,
    ],
  });
  const Env = [pathWith('/go/bin:/usr/local/go/bin'), `GOLANG_VERSION=${version}`, 'GOTOOLCHAIN=local', 'GOPATH=/go'];
  return { layers: [full, go], config: { Env, Cmd: ['bash'] } };
}

export function rustImage(version: string): ImageRecipe {
  const packages = ['rust', 'rust-std-x86_64-unknown-linux-gnu'].map((name) => `${name}==${version}`);
  const rust = condaLayer(`rust-${version}`, packages, {
    prefix: '/usr/local/rust',
    alone: true,
    script: [
      'mkdir -p ../cargo/bin',
      'for tool in cargo rustc rustdoc; do ln -s ../../rust/bin/$tool ../cargo/bin; done',
    ],
  });
  const Env = [pathWith('/usr/local/cargo/bin'), 'CARGO_HOME=/usr/local/cargo', `RUST_VERSION=${version}`];
  return { layers: [full, rust], config: { Env, Cmd: ['bash'] } };
}

const JAVA_ENV = [pathWith('/opt/java/openjdk/bin'), 'JAVA_HOME=/opt/java/openjdk', 'LANG=C.UTF-8'];

function javaLayer(name: string, version: string, script: string[]): LayerRecipe {
  return condaLayer(`${name}-${version}`, [`openjdk==${version}`], {
    prefix: '/opt/java/conda',
    // Before 11, the package has no folder of its own.
    script: [
      'home=lib/jvm; [ -d $home ] || home=.',
      'ln -s conda/$home ../openjdk',
      'cd $home',
      'rm -f src.zip lib/src.zip',
      ...script,
    ],
  });
}

export function jreImage(version: string): ImageRecipe {
  const jre = javaLayer('jre', version, [keepOnly('bin', 'java', 'keytool'), 'rm -rf include jmods lib/ct.sym']);
  return { layers: [withTls, jre], config: { Env: JAVA_ENV } };
}

/** A JDK with a build tool, given as a conda package and its command. */
export function jdkImage(version: string, tool: string, command: string): ImageRecipe {
  const toolLayer = condaLayer(command, [tool], {
    prefix: `/opt/${command}`,
    alone: true,
    script: ['mkdir -p $ROOT/usr/bin', `ln -s /opt/${command}/bin/${command} $ROOT/usr/bin`],
  });
  return { layers: [withGit, javaLayer('jdk', version, []), toolLayer], config: { Env: JAVA_ENV, Cmd: [command] } };
}
