// A payer's portal. Like many real ones it files whatever it is sent, a second time too, so tests judge by `received`.
import { randomInt, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { listen } from '../server.ts';
import { layouts } from './layouts.ts';
import * as pages from './pages.ts';
import { picturePuzzle } from './puzzle.ts';
import { secondFactor } from './second-factor.ts';
import { signedApi, signingKey } from './signed-api.ts';

export const account = { username: 'demo-clinic', password: 'c0rrect "horse" \\ $& staple' };
export const apiKey = 'demo-key-7f3a9c';
const highestAmount = 10_000;
const invoices = [
  { id: 'INV-101', due: '2026-01-15', cents: 42_000, paidCents: 42_000 },
  { id: 'INV-102', due: '2026-02-15', cents: 18_050, paidCents: 5_000 },
  { id: 'INV-103', due: '2026-03-15', cents: 9_900, paidCents: 0 },
  { id: 'INV-104', due: '2026-04-15', cents: 61_275, paidCents: 61_275 },
];
const json = (value, status = 200) => ({
  status,
  body: JSON.stringify(value),
  headers: { 'content-type': 'application/json' },
});
const pdfHeaders = (name) => ({
  'content-type': 'application/pdf',
  'content-disposition': `attachment; filename="${name}.pdf"`,
});

function api(path, { authorization }) {
  if (authorization !== `Bearer ${apiKey}`) return json({ error: 'The API key is wrong.' }, 401);
  if (path === '/api/v1/invoices') return json(invoices.map(({ id }) => ({ id })));
  const invoice = invoices.find(({ id }) => path === `/api/v1/invoices/${id}`);
  return invoice ? json(invoice) : json({ error: 'There is no such invoice.' }, 404);
}

export async function startPortal({
  port = 0,
  delayMs = 150,
  onCode = console.error,
  layout = 'usual',
  sendText = undefined,
  hasPuzzle = false,
} = {}) {
  const settings = { layout, delayMs, hasPuzzle };
  const codes = new Map();
  const sessions = new Map();
  const received = [];
  // With `sendText`, the password is followed by a code.
  const factor = sendText && secondFactor(sessions, sendText);
  // With `hasPuzzle`, every page is the puzzle until someone has solved it.
  const puzzle = picturePuzzle(settings);
  const signed = signedApi(account);

  function signIn() {
    const id = randomUUID();
    sessions.set(id, { username: account.username, token: randomUUID() });
    return { 'set-cookie': `session=${id}; HttpOnly; Path=/` };
  }

  const routes = {
    'GET /login': () => ({ html: pages.signIn() }),
    'POST /login': ({ fields }) => {
      if (fields.username !== account.username || fields.password !== account.password) {
        return { status: 401, html: pages.signIn('The user name or the password is wrong.') };
      }
      const headers = signIn();
      return { headers, ...(factor ? factor.begin([...sessions.values()].at(-1)) : { to: '/' }) };
    },
    'POST /login/confirm': ({ session, fields }) => factor.confirm(session, fields.code),
    'GET /logout': ({ sessionId }) => (sessions.delete(sessionId), { to: '/login' }),
    'GET /login/code': () => ({ html: pages.signInWithCode() }),
    // The challenge lives in the page's memory, so the code works only on the page that asked for it.
    'POST /login/send': ({ fields }) => {
      const [challenge, code] = [randomUUID(), `0${randomInt(10_000, 100_000)}`];
      if (fields.username === account.username) {
        codes.set(challenge, code);
        onCode(`Text message: your code is ${code}`);
      }
      return { body: challenge };
    },
    'POST /login/check': ({ fields }) =>
      codes.get(fields.challenge) === fields.code && fields.code ? { headers: signIn() } : { status: 401 },
    'GET /': ({ session }) => ({ html: pages.dashboard(session) }),
    'GET /api/claims': () => json(received),
    'GET /invoices': () => ({ html: pages.invoices(invoices) }),
    ...Object.fromEntries(
      invoices.map(({ id, due }) => [
        `GET /invoices/${id}.pdf`,
        async () => ({ headers: pdfHeaders(id), body: await pages.pdf(`Invoice ${id}`, `Due ${due}`) }),
      ]),
    ),
    'GET /claims/new': ({ session }) => ({ html: pages.memberStep(session) }),
    'POST /claims/new/member': ({ session, fields: { id, member } }) => {
      session.draft = { id, member };
      return { to: `/claims/new/service?${new URLSearchParams(session.draft)}` };
    },
    'GET /claims/new/service': ({ session, query }) => ({ html: pages.serviceStep({ ...session, draft: query }) }),
    'POST /claims/new/service': ({ session, fields: { id, member, date, amount } }) => {
      session.draft = { id, member, date, amount };
      return { html: pages.reviewStep(session) };
    },
    'POST /claims': ({ fields: { id, member, date, amount } }) => {
      const claim =
        Number(amount) > highestAmount
          ? { status: 'rejected', reference: '', reason: `An amount over ${highestAmount} needs prior approval.` }
          : { status: 'filed', reference: `R${1001 + received.length}` };
      received.push({ id, member, date, amount, ...claim });
      return { html: pages.result(received.at(-1)) };
    },
  };

  async function receipt({ path }) {
    const claim = received.find(({ reference }) => path === `/receipts/${reference}.pdf`);
    if (!claim) return { status: 404, html: pages.problem('There is no such page.') };
    return {
      headers: pdfHeaders(claim.reference),
      body: await pages.pdf(`Receipt ${claim.reference}`, `Amount ${Number(claim.amount).toFixed(2)}`),
    };
  }

  function answer({ method, url, path, headers, body }) {
    const sessionId = /\bsession=([\w-]+)/.exec(headers.cookie ?? '')?.[1];
    const session = sessions.get(sessionId);
    const fields = Object.fromEntries(new URLSearchParams(body));
    if (path.startsWith('/api/v1/')) return api(path, headers);
    if (path.startsWith('/api/v2/')) return signed.answer({ path, headers, body });
    if (settings.hasPuzzle) return puzzle({ method, path, fields });
    if (!path.startsWith('/login') && (!session || session.code)) return { to: '/login' };
    if (!path.startsWith('/login') && method === 'POST' && fields.token !== session.token) {
      return { status: 403, html: pages.problem('The form has expired.') };
    }
    return (routes[`${method} ${path}`] ?? receipt)({
      session,
      sessionId,
      fields,
      path,
      query: Object.fromEntries(url.searchParams),
    });
  }

  const server = await listen(async (request, response) => {
    // The work is done before the wait, so a client can die between the two.
    const {
      to,
      html,
      body = html && layouts[settings.layout](html),
      status = to ? 303 : 200,
      headers,
    } = await answer(request);
    await sleep(settings.delayMs);
    response.writeHead(status, { 'content-type': 'text/html; charset=utf-8', ...(to && { location: to }), ...headers });
    response.end(body);
  }, port);
  const credentials = {
    STEPWRIGHT_CREDENTIAL_USERNAME: account.username,
    STEPWRIGHT_CREDENTIAL_PASSWORD: account.password,
    STEPWRIGHT_CREDENTIAL_API_KEY: apiKey,
    STEPWRIGHT_CREDENTIAL_SIGNING_KEY: signingKey,
  };
  return { ...server, received, settings, sessions, account: factor?.state, signedCalls: signed.calls, credentials };
}
