import { execFileSync } from 'node:child_process';
import { answer, buildLog, released, stalled } from '../../support/building/index.ts';
import { expect, Repo, test } from '../../support/index.ts';

function crate(name: string, dependencies = ''): string {
  return `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n${dependencies}\n`;
}

const SERVER = `use std::io::{Read, Write};
fn main() {
    let port = std::env::var("PORT").unwrap();
    for mut stream in std::net::TcpListener::bind(format!("0.0.0.0:{port}")).unwrap().incoming().flatten() {
        let _ = stream.read(&mut [0; 4096]);
        let page = std::fs::read_to_string("static/page.txt").unwrap();
        let trusts = std::fs::metadata(std::env::var("SSL_CERT_FILE").unwrap()).is_ok();
        let body = format!("{} {page} {} {trusts}", words::WORD, itoa::Buffer::new().format(7));
        let _ = write!(stream, "HTTP/1.1 200 OK\\r\\nContent-Length: {}\\r\\nConnection: close\\r\\n\\r\\n{body}", body.len());
    }
}`;

test('the example', async ({ ns }) => {
  const { url } = await Repo.create({}, { from: 'examples/rust' });
  await ns.applyFunction('app', { source: { git: { url } } });
  await released(ns, 'app');
  expect(JSON.parse(await answer(ns, 'app', '/?name=Ada'))).toEqual({ message: 'Hello, Ada!' });
});

test("a workspace's member keeps its compiled dependencies, and holds to the lock file", async ({ ns }) => {
  const repo = await Repo.create({
    'Cargo.toml':
      '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n[workspace.dependencies]\nwords = { path = "crates/words" }',
    'crates/api/Cargo.toml': crate('api', 'words.workspace = true\nitoa = "1"'),
    'crates/api/src/main.rs': SERVER,
    'crates/api/static/page.txt': 'page',
    'crates/words/Cargo.toml': crate('words'),
    'crates/words/src/lib.rs': 'pub const WORD: &str = include_str!("../../../word.txt");',
    'word.txt': 'one',
    'crates/other/Cargo.toml': crate('other', 'ryu = "1"'),
    'crates/other/src/main.rs': 'broken',
  });
  execFileSync('cargo', ['generate-lockfile', '--quiet'], { cwd: repo.dir });
  await repo.commit();
  await ns.applyFunction('app', { source: { git: { url: repo.url, path: 'crates/api', interval: '1s' } } });
  await released(ns, 'app');
  expect(await answer(ns, 'app')).toBe('one page 7 true');

  await repo.commit({ 'word.txt': 'two' });
  await released(ns, 'app', 2);
  await expect.poll(() => answer(ns, 'app'), { timeout: 30_000 }).toBe('two page 7 true');
  expect((await buildLog(ns, 'app', 2))?.match(/(Compiling|Downloaded) \w+/g)).toEqual([
    'Compiling words',
    'Compiling api',
  ]);

  await repo.commit({ 'crates/words/Cargo.toml': crate('words', 'ryu = "1"') });
  expect((await stalled(ns, 'app', 3)).message).toContain('--locked');
});
