// The disk is a small tmpfs, which any user can mount in a namespace of their own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { user } from '../support/cli.ts';
import { tempFolder } from '../support/folders.ts';
import { claims, receiptBytes, startFiling } from './filing.ts';

async function smallDisk() {
  const folder = tempFolder();
  const script = 'mount -t tmpfs -o size=64m tmpfs "$0" && echo mounted && exec cat';
  const holder = spawn('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, folder], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(() => void holder.kill());
  const [said] = await Promise.race([once(holder.stdout, 'data'), once(holder, 'exit')]);
  expect(String(said), 'This test needs user namespaces').toBe('mounted\n');
  const filler = `/proc/${holder.pid}/root${folder}/filler`;
  return {
    folder,
    launcher: ['nsenter', `--target=${holder.pid}`, '--user', '--mount', '--preserve-credentials'],
    fill: () => void expect(() => fs.writeFileSync(filler, Buffer.alloc(65 << 20))).toThrow('ENOSPC'),
    free: () => fs.rmSync(filler),
  };
}

const cases = ['STEPWRIGHT_HOME', 'TMPDIR'].flatMap((full) => ['/form', '/submit', '/receipt'].map((at) => [full, at]));

test.for(cases)('when the disk of %s fills at %s, the run says so and files nothing twice', async ([variable, at]) => {
  const disk = await smallDisk();
  const me = user({ [variable]: disk.folder }, disk.launcher);
  const run = await startFiling((path, claim) => path === at && claim === 'b' && disk.fill(), { me });
  const { code, stderr } = await run.done;
  expect(code).toBe(1);
  expect(stderr).toMatch(/disk .*is full/);
  expect(stderr).not.toMatch(/\n +at .*dist\//);

  disk.free();
  const { status } = (await me.cli('show', run.runId(), '--json')).json;
  const stopped = (await me.cli(status === 'running' ? 'resume' : 'show', run.runId(), '--json')).json;
  expect(stopped).toMatchObject({ ok: false, error: { node: 'b' }, variables: { a: receiptBytes } });
  const record = (await me.cli('resume', run.runId(), '--from', 'c', '--json')).json;
  expect(record).toMatchObject({ ok: true, variables: { a: receiptBytes, c: receiptBytes } });
  expect(run.filed()).toEqual(claims.filter((claim) => run.filed().includes(claim)));
});
