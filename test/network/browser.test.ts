import dgram from 'node:dgram';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { runScript, valueOf } from '../support/engine.ts';
import { redirect, site } from '../support/site.ts';

// The proxy is set when Chromium is launched.
const ownChromium = true;

test('nothing in a page or a script reaches a host that is not allowed', async () => {
  const closed = await site();
  const stun = dgram.createSocket('udp4').bind(0, '127.0.0.1');
  onTestFinished(() => stun.close());
  await once(stun, 'listening');
  const datagrams = [];
  stun.on('message', (datagram) => datagrams.push(datagram));

  const run = async ({ page, args: { site, closed, stun } }) => {
    await page.goto(site);
    await page.evaluate(
      async ([closed, stun]) => {
        const ended = (target, ...events) =>
          new Promise((resolve) => events.forEach((event) => target.addEventListener(event, resolve)));
        const peer = new RTCPeerConnection({ iceServers: [{ urls: stun }] });
        peer.createDataChannel('x');
        await peer.setLocalDescription();
        navigator.sendBeacon(closed);
        await Promise.allSettled([
          fetch(closed, { mode: 'no-cors' }),
          ended(Object.assign(new Image(), { src: closed }), 'load', 'error'),
          ended(new WebSocket(closed.replace('http', 'ws')), 'close'),
          ended(
            new Worker(URL.createObjectURL(new Blob([`fetch('${closed}').catch(() => postMessage(1))`]))),
            'message',
          ),
          new Promise((resolve) => setTimeout(resolve, 1000)),
        ]);
      },
      [closed, stun],
    );
    const messages = [];
    for (const url of [closed, `${site}/redirect`, closed.replace('127.0.0.1', 'rebound.example')]) {
      for (const attempt of [
        () =>
          page
            .context()
            .newPage()
            .then((tab) => tab.goto(url)),
        () => page.request.get(url),
      ]) {
        messages.push(
          await attempt().then(
            () => 'reached',
            (error) => error.message,
          ),
        );
      }
    }
    return messages;
  };
  const record = await runScript(run, {
    ownChromium,
    site: await site({ '/redirect': redirect(closed.url) }),
    inputs: { closed: closed.url, stun: `stun:127.0.0.1:${stun.address().port}` },
    resolve: async () => [{ address: '127.0.0.1', family: 4 }],
  });
  const remedies = [closed.host, closed.host, closed.host.replace('127.0.0.1', 'rebound.example')].flatMap((host) =>
    Array(2).fill(expect.stringContaining(`--allow-host ${host}`)),
  );
  expect(record.variables.script_output).toEqual(remedies);
  expect(record.events).toContainEqual(expect.objectContaining({ type: 'browser.refused', target: closed.host }));
  expect([closed.requests, datagrams]).toEqual([[], []]);
});

test('a step that fails after a refusal says so', async () => {
  const closed = await site();
  const run = async ({ page, args }) => {
    await page.setContent(`<a href="${args.closed}">Go</a>`);
    await page.click('a');
    await page.waitForSelector('#dashboard', { timeout: 500 });
  };
  expect((await runScript(run, { ownChromium, inputs: { closed: closed.url } })).error.message).toContain(
    `--allow-host ${closed.host}`,
  );
});

test('a name that does not resolve is called that', async () => {
  const run = ({ page }) => page.goto('http://nowhere.example/').catch((error) => error.message);
  expect(await valueOf(run, { ownChromium })).toContain('net::ERR_NAME_NOT_RESOLVED');
});

test('a POST whose connection breaks is an error, and is sent once', async () => {
  const portal = await site({ '/submit': (_request, response) => response.socket.resetAndDestroy() });
  const run = ({ page, args }) =>
    page.request.post(`${args.site}/submit`).then(
      () => 'answered',
      () => 'failed',
    );
  expect([await valueOf(run, { ownChromium, site: portal }), portal.hits('/submit').length]).toEqual(['failed', 1]);
});
