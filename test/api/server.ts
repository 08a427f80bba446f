// The API under test: the built `serve`, or the deployed handler behind a gateway.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { Client } from 'stepwright/client';
import { afterAll, expect, inject } from 'vitest';
import { openHome } from '../../shared/runtime/local/home.ts';
import { ApiKeys } from '../../shared/storage/api-keys.ts';
import { repository } from '../support/cli.ts';
import { writeServedWorkflows } from './workflows.ts';

async function startServe() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'sw-test-'));
  writeServedWorkflows(`${folder}/workflows`);
  const env = { ...process.env, STEPWRIGHT_HOME: `${folder}/home` };
  const args = ['serve', `${folder}/workflows`, '--port', '0', '--allow-host', '127.0.0.1', '--json'];
  const child = spawn(process.execPath, [`${repository}/dist/cli.js`, ...args], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const { url } = JSON.parse((await once(child.stdout, 'data'))[0]);
  const home = await openHome(env);
  afterAll(async () => {
    child.kill('SIGTERM');
    await once(child, 'exit');
    home[Symbol.dispose]();
    fs.rmSync(folder, { recursive: true });
  });
  return { url, storage: home.storage, profiles: home.profiles, sweep: () => undefined };
}

async function findStack({ url: cloudUrl, apiUrl: url }) {
  const stack = await (await import('../support/stack.ts')).openSharedStack();
  // Five minutes pass for the cloud's schedules.
  const sweep = () =>
    fetch(`${cloudUrl}/_skip`, { method: 'POST', body: '{ "ms": 300000 }' }).then((reply) => reply.json());
  return { url, storage: stack.stores.storage, profiles: stack.profiles, sweep };
}

/** Call it at the top of a file. Every response that `call` gets is checked against the OpenAPI document. */
export async function openApi() {
  const { url, storage, profiles, sweep } = await (inject('sharedStack')
    ? findStack(inject('sharedStack'))
    : startServe());
  const keys = new ApiKeys(storage);
  const { key } = await keys.create('tests');
  const document = await (await fetch(`${url}/v1/openapi.json`)).json();
  const ajv = formats(new Ajv2020());

  function checkFit(method, { pathname }, { status, type, body }) {
    const fits = (route) =>
      new RegExp(`^${route.replace('{path}', '.+').replace(/\{\w+\}/g, '[^/]+')}$`).test(pathname);
    const operation = Object.entries(document.paths).find(([route]) => fits(route))?.[1][method.toLowerCase()];
    const described = status >= 400 ? document.components.responses.Problem : operation.responses[status];
    expect(described, `${method} ${pathname} is not described as giving ${status}`).toBeDefined();
    if (!described.content) return expect(body).toBeUndefined();
    expect(ajv.validate(described.content[type].schema, body) || ajv.errors).toBe(true);
  }

  /** `request` is a method and a path under /v1. */
  async function call(request, body?, headers = {}) {
    const [, method, target] = /^(\S+) (.*)$/.exec(request);
    const address = new URL(`${url}/v1${target}`);
    const content = typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body);
    const response = await fetch(address, {
      method,
      body: content,
      headers: { authorization: `Bearer ${key}`, ...headers },
      redirect: 'manual',
    });
    const text = await response.text();
    const reply = {
      status: response.status,
      headers: response.headers,
      type: response.headers.get('content-type')?.split(';')[0],
      body: text ? JSON.parse(text) : undefined,
    };
    checkFit(method, address, reply);
    return reply;
  }

  async function profileWith(credentials) {
    const name = randomUUID();
    for (const [credential, value] of Object.entries(credentials)) await profiles.set(name, credential, { value });
    return name;
  }

  return { url, key, keys, storage, document, call, client: new Client({ url, key }), profileWith, sweep };
}
