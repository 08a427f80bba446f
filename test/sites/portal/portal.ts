// A payer's portal. Like many real ones it files whatever it is sent, a second time too, so tests judge by `received`.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { listen } from '../server.ts';
import * as pages from './pages.ts';

export const account = { username: 'demo-clinic', password: 'c0rrect "horse" \\ $& staple' };
const highestAmount = 10_000;

export async function startPortal({ port = 0, delayMs = 150 } = {}) {
  const sessions = new Map();
  const received = [];

  const routes = {
    'GET /login': () => ({ html: pages.signIn() }),
    'POST /login': ({ fields }) => {
      if (fields.username !== account.username || fields.password !== account.password) {
        return { status: 401, html: pages.signIn('The user name or the password is wrong.') };
      }
      const id = randomUUID();
      sessions.set(id, { username: fields.username, token: randomUUID() });
      return { to: '/', headers: { 'set-cookie': `session=${id}; HttpOnly; Path=/` } };
    },
    'GET /': ({ session }) => ({ html: pages.dashboard(session) }),
    'GET /api/claims': () => ({ body: JSON.stringify(received), headers: { 'content-type': 'application/json' } }),
    'GET /claims/new': ({ session }) => ({ html: pages.memberStep(session) }),
    'POST /claims/new/member': ({ session, fields: { id, member } }) => {
      session.draft = { id, member };
      return { to: '/claims/new/service' };
    },
    'GET /claims/new/service': ({ session }) => ({ html: pages.serviceStep(session) }),
    'POST /claims/new/service': ({ session, fields: { date, amount } }) => {
      session.draft = { ...session.draft, date, amount };
      return { html: pages.reviewStep(session) };
    },
    'POST /claims': ({ session }) => {
      const claim =
        Number(session.draft.amount) > highestAmount
          ? { status: 'rejected', reference: '', reason: `An amount over ${highestAmount} needs prior approval.` }
          : { status: 'filed', reference: `R${1001 + received.length}` };
      received.push({ ...session.draft, ...claim });
      return { html: pages.result(received.at(-1)) };
    },
  };

  async function receipt({ path }) {
    const claim = received.find(({ reference }) => path === `/receipts/${reference}.pdf`);
    if (!claim) return { status: 404, html: pages.problem('There is no such page.') };
    const headers = {
      'content-type': 'application/pdf',
      'content-disposition': `attachment; filename="${claim.reference}.pdf"`,
    };
    return {
      headers,
      body: await pages.pdf(`Receipt ${claim.reference}`, `Amount ${Number(claim.amount).toFixed(2)}`),
    };
  }

  function answer({ method, path, headers, body }) {
    const session = sessions.get(/\bsession=([\w-]+)/.exec(headers.cookie ?? '')?.[1]);
    const fields = Object.fromEntries(new URLSearchParams(body));
    if (path !== '/login' && !session) return { to: '/login' };
    if (path !== '/login' && method === 'POST' && fields.token !== session.token) {
      return { status: 403, html: pages.problem('The form has expired.') };
    }
    return (routes[`${method} ${path}`] ?? receipt)({ session, fields, path });
  }

  const server = await listen(async (request, response) => {
    // The work is done before the wait, so a client can die between the two.
    const { to, html, body = html, status = to ? 303 : 200, headers } = await answer(request);
    await sleep(delayMs);
    response.writeHead(status, { 'content-type': 'text/html; charset=utf-8', ...(to && { location: to }), ...headers });
    response.end(body);
  }, port);
  const credentials = {
    STEPWRIGHT_CREDENTIAL_USERNAME: account.username,
    STEPWRIGHT_CREDENTIAL_PASSWORD: account.password,
  };
  return { ...server, received, credentials };
}
