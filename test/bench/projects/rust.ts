import { CA_FILE } from '../pods.ts';
import { locksFromPod } from './locks.ts';
import { CA_MOUNT, CA_SECRET, defaultBases, type Project } from './project.ts';

const ITOA = Array.from({ length: 11 }, (_, change) => `1.0.${15 - change}`);
const bases = defaultBases('rust');

const manifestWith = (itoa: string) => `[package]
name = "bench"
version = "0.1.0"
edition = "2021"

[dependencies]
itoa = "=${itoa}"
tiny_http = "0.12"
`;

const printLock = (itoa: string) => `mkdir -p src && touch src/main.rs && echo '${manifestWith(itoa)}' >Cargo.toml
CARGO_HTTP_CAINFO=${CA_FILE} cargo update --workspace 2>log || { cat log; exit 1; }
cat Cargo.lock`;

export const rust: Project = {
  title: 'Rust',
  bases,
  // The cache mounts hold the crates and what was compiled of them.
  dockerfile: ({ build, run }) => `FROM ${build} AS build
WORKDIR /app
RUN --mount=target=. --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/target ${CA_MOUNT} \\
  CARGO_HTTP_CAINFO=${CA_SECRET} cargo build --release --locked --target-dir /target && cp /target/release/bench /function

FROM ${run}
ENTRYPOINT ["/app/function"]
COPY --from=build /function /app/function
`,
  async dependencies(change, space) {
    const locks = await locksFromPod(space, bases.build, {}, ITOA.map(printLock));
    return { 'Cargo.toml': manifestWith(ITOA[change]!), 'Cargo.lock': locks[change]! };
  },
  source: (version) => ({
    'src/main.rs': `fn main() {
    let server = tiny_http::Server::http("0.0.0.0:8080").unwrap();
    for (count, request) in server.incoming_requests().enumerate() {
        let answer = format!("${version} {}", itoa::Buffer::new().format(count));
        let _ = request.respond(tiny_http::Response::from_string(answer));
    }
}
`,
  }),
};
