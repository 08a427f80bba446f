// Stands in front of the portal, and causes the faults of a soak. The seed and a claim's id decide that claim's fault.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { listen } from '../sites/server.ts';

const submit = '/claims';
const posts = ['/claims/new/member', '/claims/new/service', submit, submit];
const hangUps = ['lost', 'lost, and admitted', 'stored', 'stored late'];

/**
 * `shares` has, for each fault, how many claims in a hundred get it. `kill(fault, random)` causes any fault that is not
 * the gateway's own, and returns whether it found a victim.
 */
export async function startGateway(portal, { seed, shares, kill }) {
  const random = (name, below) => createHash('sha256').update(`${seed} ${name}`).digest().readUInt32BE() % below;
  const faults = Object.entries(shares).flatMap(([fault, share]) => Array(share).fill(fault));
  const seen = Object.fromEntries(Object.keys(shares).map((fault) => [fault, 0]));
  const [struck, sent, admitted] = [new Set(), new Set(), new Set()];
  const [repeats, underWay] = [[], []];
  let [isCalm, outage] = [false, undefined];

  function faultAt(path, id) {
    const fault = faults[random(`fault ${id}`, 100)];
    const where = hangUps.includes(fault) ? submit : posts[random(`where ${id}`, posts.length)];
    if (isCalm || !fault || path !== where || struck.has(id)) return undefined;
    struck.add(id);
    return fault;
  }

  async function strike(fault, id) {
    await sleep(random(`delay ${id}`, 2) * random(`moment ${id}`, 800));
    if (fault !== 'outage') return void (kill(fault, (below) => random(`victim ${id}`, below)) && seen[fault]++);
    seen.outage++;
    const mine = (outage = { status: random(`kind ${id}`, 3) === 0 ? 503 : undefined });
    await sleep(500 + random(`length ${id}`, 15_000));
    if (outage === mine) outage = undefined;
  }

  async function forward({ method, url, headers: { cookie = '' }, bytes }) {
    const request = { method, headers: { cookie }, body: method === 'GET' ? undefined : bytes, redirect: 'manual' };
    const reply = await fetch(portal.url + url.pathname + url.search, request);
    return { status: reply.status, headers: Object.fromEntries(reply.headers), body: await reply.bytes() };
  }

  const server = await listen(async (request, response) => {
    const { path, url, body } = request;
    const id = new URLSearchParams(body).get('id') ?? url.searchParams.get('id');
    if (path === submit) {
      if (sent.has(id)) repeats.push(id);
      sent.add(id);
      admitted.delete(id);
    }
    if (outage) return void (outage.status ? response.writeHead(outage.status).end('Down.') : response.destroy());
    if (path === '/was-lost') {
      if (admitted.has(id)) sent.delete(id);
      return void response.writeHead(200, { 'content-type': 'text/html' }).end(String(admitted.has(id)));
    }

    const fault = faultAt(path, id);
    if (hangUps.includes(fault)) {
      seen[fault]++;
      if (fault === 'lost, and admitted') admitted.add(id);
      if (fault === 'stored') await forward(request);
      if (fault === 'stored late') underWay.push(sleep(random(`delay ${id}`, 10_000)).then(() => forward(request)));
      return void response.destroy();
    }
    if (fault) underWay.push(strike(fault, id));
    const reply = await forward(request);
    response.writeHead(reply.status, reply.headers).end(reply.body);
  });

  return {
    ...server,
    seen,
    /** The claims that were submitted again, whether or not the portal got them, before anyone had freed them. */
    repeats,
    free: (id) => sent.delete(id),
    isUp: () => outage === undefined,
    /** Causes no more faults, and waits for those that are under way. */
    async calmDown() {
      isCalm = true;
      await Promise.all(underWay);
    },
  };
}
