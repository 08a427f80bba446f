// A German vendor's portal behind HTTP basic auth, with a tracker on another host, and the proxy that is the only way to it.
import { randomUUID } from 'node:crypto';
import { Server as ProxyServer } from 'proxy-chain';
import { pdf } from './portal/pages.ts';
import { listen } from './server.ts';

/** The vendor lets in this address alone. */
const proxyAddress = '127.0.0.2';

export const passwordOf = (account) => `geheim-für-${account}!`;
const shared = {
  PROXY_USER: 'egress',
  PROXY_PASSWORD: 'pr0xy:p@ss word',
  GATE_USER: 'gate-keeper',
  GATE_PASSWORD: 'gate "pass" 99',
};

/** `onAPort` starts a server on a port that runs may reach. */
export async function startVendor(onAPort = (start) => start(0)) {
  const [tracked, signIns] = [[], []];
  const [sessions, devices] = [new Map(), new Map()];
  const basic = `Basic ${Buffer.from(`${shared.GATE_USER}:${shared.GATE_PASSWORD}`).toString('base64')}`;

  const tracker = await onAPort((port) =>
    listen((request, response) => {
      tracked.push(request);
      response.writeHead(401, { 'www-authenticate': 'Basic realm="tracker"' }).end();
    }, port),
  );

  async function answer({ method, path, headers, body }) {
    const cookie = (name) => new RegExp(`\\b${name}=([\\w-]+)`).exec(headers.cookie ?? '')?.[1];
    const account = sessions.get(cookie('sitzung'));
    const setCookie = (name, store, more = '') => ({
      'set-cookie': `${name}=${[...store.keys()].at(-1)}; HttpOnly; Path=/${more}`,
    });
    if (headers.authorization !== basic)
      return { status: 401, headers: { 'www-authenticate': 'Basic realm="Lieferant"' } };
    if (!headers['accept-language']?.startsWith('de')) return { html: '<h1>Please sign in</h1>' };
    if (method === 'POST' && path === '/') {
      const { kunde, passwort, zone } = Object.fromEntries(new URLSearchParams(body));
      signIns.push({ account: kunde, passwort, zone, device: devices.get(cookie('geraet')), session: account });
      if (passwort !== passwordOf(kunde)) return { html: '<p role="alert">Das Passwort ist falsch.</p>' };
      sessions.set(randomUUID(), kunde);
      const isTrusted = devices.get(cookie('geraet')) === kunde;
      return {
        headers: setCookie('sitzung', sessions),
        ...(isTrusted
          ? { to: '/rechnungen' }
          : {
              html: '<h1>Neues Gerät</h1><form method="post" action="/vertrauen"><button>Diesem Gerät vertrauen</button></form>',
            }),
      };
    }
    if (!account || path === '/') {
      return {
        html: `<form method="post" action="/"><label>Kundennummer <input name="kunde"></label><label>Passwort <input name="passwort" type="password"></label>
        <input type="hidden" name="zone" id="zone"><button>Anmelden</button></form><script>zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone</script><img src="http://localhost:${new URL(tracker.url).port}/pixel">`,
      };
    }
    if (path === '/vertrauen')
      return {
        to: '/rechnungen',
        headers: setCookie('geraet', devices.set(randomUUID(), account), '; Max-Age=31536000'),
      };
    if (path === '/abmelden') return { to: '/', headers: { 'set-cookie': 'sitzung=; Max-Age=0; Path=/' } };
    if (path === '/rechnungen')
      return {
        html: `<h1>Rechnungen</h1>${['2026-01', '2026-02'].map((month) => `<a href="/pdf/${month}">${month}</a>`).join(' ')} <a href="/abmelden">Abmelden</a>`,
      };
    return {
      headers: { 'content-disposition': 'attachment; filename="Rechnung.pdf"' },
      html: Buffer.concat([await pdf(`Rechnung ${path.slice(5)}`), Buffer.from(`\n%${account} ${path.slice(5)}\n`)]),
    };
  }

  const vendor = await onAPort((port) =>
    listen(async (request, response) => {
      if (response.socket.remoteAddress !== proxyAddress)
        return void response.writeHead(403).end('Your address is not allowed.');
      const { to, html, status = to ? 303 : 200, headers } = await answer(request);
      response
        .writeHead(status, { 'content-type': 'text/html; charset=utf-8', ...(to && { location: to }), ...headers })
        .end(html);
    }, port),
  );

  const proxy = await onAPort(async (port) => {
    const server = new ProxyServer({
      host: '127.0.0.1',
      port,
      prepareRequestFunction: ({ username, password }) => ({
        requestAuthentication: username !== shared.PROXY_USER || password !== shared.PROXY_PASSWORD,
        ipFamily: 4,
        localAddress: proxyAddress,
      }),
    });
    await server.listen();
    return server;
  });

  const proxyHost = `127.0.0.1:${proxy.port}`;
  return {
    url: vendor.url,
    tracked,
    signIns,
    hosts: [vendor.host, proxyHost, `localhost:${new URL(tracker.url).port}`],
    credentials: { ...shared, PROXY: `http://${proxyHost}`, VENDOR: vendor.url },
    close: () => Promise.all([vendor.close(), tracker.close(), proxy.close(true)]),
  };
}
