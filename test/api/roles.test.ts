// These tests walk the router's own table, so they cover a new route as soon as it is added.
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { routes } from '../../shared/api/router.ts';
import { callerWith } from './callers.ts';
import { openApi } from './server.ts';

const api = await openApi();
const { client, document } = api;

const granted = {
  viewer: ['read'],
  operator: ['read', 'operate'],
  admin: ['read', 'operate', 'edit', 'delete', 'credentials', 'traces', 'audit'],
};

/** By default the path names nothing that exists, so a call that is allowed changes nothing. */
function attempt({ call }, { method, path }, params = {}) {
  const target = path.replace(/\{(\w+)\}/g, (_match, name) => params[name] ?? 'none');
  return call(`${method.toUpperCase()} ${target}`, method === 'get' ? undefined : {});
}
const idsOf = (matches) => routes.filter(matches).map(({ id }) => id);
const under = (prefix) => routes.filter(({ path }) => path.startsWith(prefix));

test('what each route declares fits what it does', () => {
  const isOpenToOperators = ({ needs }) => granted.operator.includes(needs);
  const overwrites = ({ method }) => ['put', 'patch', 'delete'].includes(method);
  expect(idsOf(({ method, needs }) => method !== 'get' && needs === 'read')).toEqual([]);
  expect(idsOf((route) => overwrites(route) && (isOpenToOperators(route) || !route.audit))).toEqual([]);
  expect(idsOf((route) => route.method !== 'get' && isOpenToOperators(route)).sort()).toEqual([
    ...['answerByKey', 'answerRun', 'cancelRun', 'createUpload', 'giveUp', 'pauseRun', 'resumeRun'],
    ...['retryEditedStep', 'retryRun', 'sendInput', 'settleItem', 'settleOnceKey', 'startRun'],
  ]);
  // A run's record says who started it.
  expect(idsOf(({ needs, audit }) => needs === 'operate' && audit === false).sort()).toEqual([
    'createUpload',
    'startRun',
  ]);
  for (const { method, path, needs } of routes) expect(document.paths[`/v1${path}`][method]['x-needs']).toBe(needs);
});

test.each(Object.keys(granted))('the role %s gets 403 from exactly the routes that need more', async (role) => {
  const caller = await callerWith(api, { role });
  const limits = { workflows: null, profiles: null, expiresAt: null };
  expect(await caller.client.access()).toEqual({ name: caller.name, role, ...limits, can: granted[role] });
  for (const route of routes) {
    const { status, body } = await attempt(caller, route);
    if (granted[role].includes(route.needs)) expect([200, 400, 404, 409], route.id).toContain(status);
    else expect([status, body.detail], route.id).toEqual([403, expect.stringContaining(`has the role ${role}`)]);
  }
});

test('a key that has expired or is revoked gets 401 from every route', async () => {
  const expired = await callerWith(api, { expiresAt: new Date(Date.now() - 1).toISOString() });
  const revoked = await callerWith(api, { expiresAt: '2999-01-01T00:00:00.000Z' });
  expect((await revoked.call('GET /runs')).status).toBe(200);
  await api.keys.revoke(revoked.id);
  for (const route of routes) {
    expect((await attempt(expired, route)).body, route.id).toMatchObject({
      status: 401,
      detail: expect.stringContaining('expired at'),
    });
    expect((await attempt(revoked, route)).status, route.id).toBe(401);
  }
  expect((await expired.call('GET /nowhere')).status).toBe(401);
});

test.each([
  ['a workflow', { workflows: ['echo'] }],
  ['a profile', { profiles: ['another'] }],
])('to an admin who is limited to %s, no route tells another run from one that never was', async (_name, grant) => {
  const caller = await callerWith(api, grant);
  const profile = await api.profileWith({ PIN: 'unseen' });
  const { id } = await client.run('asking', { inputs: { item: 'pens' }, profile });
  await client.cancel((await client.run('asking', { inputs: { item: 'ink' }, profile })).id);
  const never = randomUUID();
  const answerFor = async (route, params, named) => {
    const { status, body } = await attempt(caller, route, params);
    return [status, body.detail.replaceAll(named, '…')];
  };

  for (const route of under('/runs/{id}')) {
    const answer = await answerFor(route, { id }, id);
    expect(answer, route.id).toEqual(await answerFor(route, { id: never }, never));
    expect([403, 404], route.id).toContain(answer[0]);
    expect(await answerFor(route, { id: id.slice(0, 8) }, id.slice(0, 8)), route.id).toEqual(answer);
  }
  for (const route of under('/profiles/{profile}')) {
    const answer = await answerFor(route, { profile }, profile);
    expect([answer[0], answer], route.id).toEqual([403, await answerFor(route, { profile: never }, never)]);
  }
  for (const route of grant.workflows ? under('/workflows/{name}') : []) {
    const answer = await answerFor(route, { name: 'asking' }, 'asking');
    expect([answer[0], answer], route.id).toEqual([403, await answerFor(route, { name: never }, never)]);
  }
  for (const route of routes.filter(({ needs }) => needs === 'edit' && grant.profiles))
    expect((await attempt(caller, route, { name: 'asking' })).status, route.id).toBe(403);

  const unseen = grant.workflows ? [id, 'asking'] : [id, profile];
  for (const route of routes.filter(({ path }) => !/^\/(runs|workflows|profiles)\/\{/.test(path))) {
    const { status, body } = await attempt(caller, route);
    if (!route.appliesLimits) expect(status, route.id).toBe(403);
    for (const text of unseen) expect(JSON.stringify(body), route.id).not.toContain(text);
  }
  expect((await client.get(id)).status).toBe('waiting');
  await client.cancel(id);
});
