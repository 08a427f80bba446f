import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { systemClock } from '../../../shared/core/clock.ts';
import { TestClock } from '../../support/clock.ts';
import { listen } from '../../sites/server.ts';
import { responseOf, runExec, runWorkflow } from '../../support/engine.ts';
import { endless, redirect, site } from '../../support/site.ts';
import { output } from '../../support/workflows.ts';

const echo = ({ method, headers, body, url }) =>
  JSON.stringify({
    method,
    type: headers['content-type'],
    key: headers['x-key'],
    body,
    query: url.searchParams.get('q') ?? undefined,
  });

test('each method gives the body, also of a response that is no success', async () => {
  const routes = {
    '/echo': echo,
    '/gone': (_request, response) => response.writeHead(404, { 'x-why': 'moved' }).end('{"error":"Été"}'),
  };
  const exec = async () => {
    const [url, gone, options] = [`${dictionary.site}/echo`, `${dictionary.site}/gone`, { headers: { 'X-Key': 7 } }];
    const texts = [
      await Http.get(url, options),
      await Http.post(url, 'é', { headers: { 'Content-Type': 'text/csv' } }),
      await Http.post(url, new URLSearchParams({ a: 'b c' })),
      await Http.request({ url, method: 'patch', ...options, body: Buffer.from('bytes') }),
    ];
    return [
      ...texts.map((text) => JSON.parse(text)),
      await Http.postJson(url, { a: 1 }),
      await Http.getJson(gone),
      await Http.send({ url: gone }),
    ];
  };
  expect(await responseOf(exec, { site: await site(routes) })).toEqual([
    { method: 'GET', key: '7', body: '' },
    { method: 'POST', type: 'text/csv', body: 'é' },
    { method: 'POST', type: 'application/x-www-form-urlencoded', body: 'a=b+c' },
    { method: 'PATCH', key: '7', body: 'bytes' },
    { method: 'POST', type: 'application/json', body: '{"a":1}' },
    { error: 'Été' },
    { status: 404, headers: expect.objectContaining({ 'x-why': 'moved' }), body: '{"error":"Été"}' },
  ]);
});

test('calls may overlap, and each gets its own answer', async () => {
  const second = Promise.withResolvers();
  const routes = { '/first': () => second.promise.then(() => 'First'), '/second': () => (second.resolve(), 'Second') };
  const exec = () => Promise.all(['first', 'second'].map((path) => Http.get(`${dictionary.site}/${path}`)));
  expect(await responseOf(exec, { site: await site(routes) })).toEqual(['First', 'Second']);
});

test("a redirect to another origin drops the caller's headers, and five are followed", async () => {
  const other = await site({ '/echo': echo });
  const hop = (request, response) =>
    redirect(request.url.search.length < 5 ? `/hop?${request.url.search.slice(1)}x` : '/echo', 307)(request, response);
  const home = await site({
    '/echo': echo,
    '/hop': hop,
    '/see': redirect('/echo', 303),
    '/away': redirect(`${other.url}/echo`, 307),
  });
  const exec = () =>
    Promise.all(
      ['hop', 'see', 'away'].map((path) =>
        Http.postJson(`${dictionary.site}/${path}`, 1, { headers: { 'x-key': 'k' } }),
      ),
    );
  expect(await responseOf(exec, { site: home, allow: [other.host] })).toEqual([
    { method: 'POST', type: 'application/json', key: 'k', body: '1' },
    { method: 'GET', key: 'k', body: '' },
    { method: 'POST', type: 'application/json', body: '1' },
  ]);
  expect(home.hits('/hop')).toHaveLength(5);
});

test('a response of exactly 10 MB is read', async () => {
  const routes = { '/': () => 'x'.repeat(10 * 1024 * 1024) };
  expect(await responseOf(async () => (await Http.get(dictionary.site)).length, { site: await site(routes) })).toBe(
    10 * 1024 * 1024,
  );
});

describe('the node takes error, with its dictionary as it was, for', () => {
  const routes = {
    '/trickle': (_request, response) => void response.write('{'),
    '/endless': endless,
    '/bomb': (_request, response) =>
      response.setHeader('content-encoding', 'gzip').end(gzipSync(Buffer.alloc(10 * 1024 * 1024 + 1))),
    '/circle': redirect('/circle'),
    '/file': redirect('file:///etc/hostname'),
    '/reset': (_request, response) => void response.destroy(),
  };
  const failureOf = async (call, options) => {
    const exec = `import Http from 'system/http';\nexport async function exec() {\n const { site } = dictionary; dictionary.changed = true;\n await Http.${call}; }`;
    const {
      steps: [step],
      dictionary,
    } = await runWorkflow({ nodes: { main: { exec, error: 'done' }, done: output } }, options);
    expect([step.via, dictionary.changed]).toEqual(['error', undefined]);
    return step.error;
  };

  test('a site that does not answer within the default timeout', async () => {
    // A stack has its own clock, so there the test waits.
    const clock = new TestClock();
    const timers = vi.spyOn(systemClock, 'after').mockImplementation((ms, callback) => clock.after(ms, callback));
    onTestFinished(() => timers.mockRestore());
    const slow = await site({ '/': () => clock.skip(15_000) });
    expect(await failureOf('get(site)', { site: slow })).toMatchObject({
      message: expect.stringContaining('no whole response within 15s'),
      file: 'src/scripts/main.js',
      line: 4,
    });
  });

  test.each([
    ['get(site + "/trickle", { timeout: 300 })', 'no whole response within 300ms'],
    ['get(site + "/endless")', 'over the limit of 10 MB'],
    ['get(site + "/bomb")', 'over the limit of 10 MB'],
    ['get(site + "/circle")', 'redirected more than 5 times'],
    ['get(site + "/file")', 'A file: URL is not allowed'],
    ['get("portal/claims")', 'is an invalid URL'],
    ['get(site, { headers: { a: "b\\r\\nHost: c" } })', 'invalid header value'],
    ['getJson(site)', '(status 200) is not JSON: it begins "<title>'],
    ['postJson(site, { total: NaN })', 'The body.total is NaN'],
  ])('%s', async (call, message) => {
    expect(await failureOf(call, { site: await site(routes) })).toMatchObject({
      message: expect.stringContaining(message),
      file: 'src/scripts/main.js',
      line: 4,
    });
  });

  test('a POST whose connection breaks, which is not sent again', async () => {
    const server = await site(routes);
    expect((await failureOf('post(site + "/reset", "claim")', { site: server })).message).toContain(
      'failed: other side closed',
    );
    expect(server.requests).toHaveLength(1);
  });

  test.each(['directly', 'by a redirect'])('an address that is not allowed, reached %s', async (how) => {
    const closed = await listen((_request, response) => response.end('Reached'));
    onTestFinished(closed.close);
    const call = how === 'directly' ? `get('${closed.url}')` : 'get(site)';
    expect((await failureOf(call, { site: await site({ '/': redirect(closed.url) }) })).message).toMatch(
      `refuses ${closed.host}, because it is not a public address. To allow it`,
    );
  });
});

describe('a credential', () => {
  const value = 'c0rrect "horse" \\ $& staple';

  test('is filled in from the source and from props, never from data, and is masked on its way back', async () => {
    const server = await site({ '/echo': echo });
    const exec = async (props) => {
      const answer = await Http.postJson(
        `${dictionary.site}/echo?q=##KEY##`,
        { ...props },
        { headers: { 'x-key': '##KEY##' } },
      );
      Session.setSessionValue('answer', answer.key);
      Chat.writeOut(answer.query);
      return { answer, isReal: answer.key.includes('horse'), stored: Session.getSessionValue('answer') };
    };
    const node = { props: { authored: '##KEY##', data: '${dictionary.sly}' } };
    const record = await runExec(exec, { site: server, node, inputs: { sly: '##KEY##' }, credentials: { KEY: value } });
    const [{ url, headers, body }] = server.requests;
    expect([url.searchParams.get('q'), headers['x-key'], JSON.parse(body)]).toEqual([
      value,
      value,
      { authored: value, data: '##KEY##' },
    ]);
    expect(record.response).toMatchObject({
      answer: { key: '##KEY##', query: '##KEY##' },
      isReal: false,
      stored: '##KEY##',
    });
    expect(JSON.stringify(record)).not.toContain('horse');
  });

  test('that is bound to an origin does not follow a redirect to another', async () => {
    const other = await site();
    const home = await site({ '/': redirect(other.url, 307) });
    const options = { site: home, allow: [other.host], credentials: { KEY: { value, origins: [home.url] } } };
    await expect(responseOf(() => Http.post(dictionary.site, '##KEY##'), options)).rejects.toThrow(
      `is refused for ${other.url}`,
    );
    expect([home.requests.length, other.requests]).toEqual([1, []]);
  });
});
