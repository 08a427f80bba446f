import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Serial } from '../../../shared/core/async.ts';
import { offlineEnvironment } from './environment.ts';
import { python } from './install.ts';

/** moto plays every service but Lambda's invocations. Its state machines call `frontUrl`. */
export async function startMoto(folder, frontUrl) {
  const log = path.join(folder, 'moto.log');
  const child = spawn(python, ['-B', path.join(import.meta.dirname, 'moto/serve.py'), frontUrl], {
    cwd: folder,
    env: { ...offlineEnvironment(frontUrl), TMPDIR: folder, DOCKER_HOST: `unix://${folder}/no-docker` },
    stdio: ['pipe', 'pipe', fs.openSync(log, 'a')],
    detached: true,
  });
  const [printed] = await Promise.race([once(child.stdout, 'data'), once(child, 'exit').then(() => [])]);
  if (!printed) throw new Error(`moto did not start:\n${fs.readFileSync(log, 'utf8')}`);
  const port = Number(printed);

  async function send({ method, url, headers, bytes }) {
    const options = { host: '127.0.0.1', port, method, path: url, agent: false };
    const request = http
      .request({ ...options, headers: { ...endToEnd(headers), 'content-length': bytes.length } })
      .end(bytes);
    const [response] = await once(request, 'response');

    return {
      status: response.statusCode,
      headers: { ...endToEnd(response.headers), ...askedFor(url) },
      body: await buffer(response),
    };
  }

  // moto checks a write's condition and then writes, with no lock around the two.
  const turns = { dynamodb: new Serial(), secretsmanager: new Serial(), StartExecution: new Serial() };
  return {
    answer: (call) => (turns[call.service] ?? turns[call.action])?.run(() => send(call)) ?? send(call),
    deployed: async () => (await fetch(`http://127.0.0.1:${port}/_deployed`)).json(),
    stop: () => child.kill('SIGKILL'),
  };
}

function endToEnd(headers) {
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !['connection', 'expect', 'transfer-encoding'].includes(name)),
  );
}

/** S3 answers with the headers that an address asks for. */
function askedFor(url) {
  const asked = [...new URLSearchParams(url.split('?')[1])].filter(([name]) => name.startsWith('response-content-'));
  return Object.fromEntries(asked.map(([name, value]) => [name.slice('response-'.length), value]));
}
