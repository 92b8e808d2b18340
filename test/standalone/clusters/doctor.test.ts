import { eventually, expect, test } from '../../support/index.ts';
import { enforce } from '../../support/policies.ts';

test('doctor passes every check on a sound install, and leaves no Function', async ({ ns }) => {
  const lines = (await ns.funcflow('doctor')).split('\n');
  expect(lines.map((line) => line.split(' ')[0])).toEqual(Array(9).fill('done'));
  await eventually(async () => expect(await ns.list('Function')).toEqual([]));
});

test('doctor names the check that fails, and what to change', async ({ ns }) => {
  await enforce(ns, { operation: 'CONNECT', resource: 'pods/exec', message: 'no shells here' });
  await expect(ns.funcflow('doctor')).rejects.toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/failed .*exec reaches it$/),
    stderr: expect.stringMatching(/pods\/exec.*no shells here/s),
  });
  await expect(ns.funcflow('doctor', '--operator-namespace=default')).rejects.toThrow('pass --operator-namespace');
});

test("doctor leaves a user's Function of the same name alone", async ({ ns }) => {
  const spec = { image: 'registry.test/own:1', suspend: true };
  await ns.applyFunction('funcflow-doctor', spec);
  await expect(ns.funcflow('doctor')).rejects.toThrow('of its own');
  expect((await ns.get('Function', 'funcflow-doctor')).spec).toMatchObject(spec);
});
