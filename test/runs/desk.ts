// A site that takes claims by id, and workflows with a batch that files them.
import { filterItems } from '../../shared/runs/items/list.ts';
import { site } from '../support/site.ts';
import { to } from '../support/workflows.ts';

/** `faults` has, for an id, what happens to each of its submits in turn. `isDown` fails every request. */
export async function desk(faults = {}) {
  const state = { filed: [], isDown: false, onSubmit: async () => undefined, onForm: async () => undefined };
  const idOf = ({ url }) => url.searchParams.get('id');
  const whenUp = (route) => (request, response) =>
    state.isDown ? void response.writeHead(503).end('down') : route(request, response);
  const server = await site({
    '/sign-in': whenUp(() => 'signed in'),
    '/form': whenUp(async (request) => {
      await state.onForm(idOf(request));
      return `<form method="post" action="/claims?id=${idOf(request)}"><button>File</button></form>`;
    }),
    '/claims': whenUp(async (request, response) => {
      const id = idOf(request);
      const fault = faults[id]?.shift();
      if (fault === 'refuse') return 'refused';
      if (fault !== 'lose') state.filed.push(id);
      await state.onSubmit(id);
      return fault ? void response.destroy() : `R-${id}`;
    }),
    '/find': whenUp((request) => (state.filed.includes(idOf(request)) ? 'yes' : 'no')),
  });
  return Object.assign(state, server, { sent: () => server.hits('/claims').map(idOf) });
}

const props = { id: '${item.id}', site: '${variables.site}' };
const flowScript = (body) =>
  `import Http from 'system/http'; import { Rejected } from 'stepwright';
export const exec = async ({ id, site }) => {
  const call = async (method, path) => {
    const reply = String(await Http[method](site + path + '?id=' + id, ...(method === 'post' ? [''] : [])));
    if (reply.includes('down')) throw new Error('The desk is down.');
    return reply;
  };
  ${body}
};`;

/** Flow scripts, which need no browser. */
export const overHttp = {
  sign_in: { exec: flowScript(`await call('get', '/sign-in'); return { token: 'abc' };`), props, idempotent: true },
  fill: { exec: flowScript(`await call('get', '/form');`), props, idempotent: true, next: 'submit' },
  submit: {
    exec: flowScript(`const reference = await call('post', '/claims');
      if (reference === 'refused') throw new Rejected('No such member.');
      return { reference };`),
    props,
  },
  look_up: { exec: flowScript(`return { found: (await call('get', '/find')) === 'yes' };`), props, idempotent: true },
};

export const inABrowser = {
  sign_in: { run: async ({ page }) => void (await page.goto(`${dictionary.site}/sign-in`)), idempotent: true },
  fill: {
    run: async ({ page, args }) => void (await page.goto(`${dictionary.site}/form?id=${args.item.id}`)),
    idempotent: true,
    transitions: to('submit'),
  },
  submit: {
    run: async ({ page }) => {
      await page.click('button');
      await page.waitForURL(/claims/);
      const reference = await page.innerText('body');
      if (reference === 'refused') throw new (require('stepwright').Rejected)('No such member.');
      return { reference };
    },
  },
  look_up: {
    run: async ({ page, args }) => {
      await page.goto(`${dictionary.site}/find?id=${args.item.id}`);
      return { found: (await page.innerText('body')) === 'yes' };
    },
    idempotent: true,
  },
};

export function filing(batch = {}, nodes = overHttp, fields = {}) {
  const claims = {
    type: 'batch',
    items: '${variables.claims}',
    key: 'claim-${item.id}',
    setup: 'sign_in',
    flow: 'fill',
  };
  return { ...fields, nodes: { claims: { ...claims, ...batch }, ...nodes } };
}

export const claims = (site, ids) => ({ site, inputs: { claims: [...ids].map((id) => ({ id })) } });

export async function itemsOf({ store }) {
  return (await Array.fromAsync(filterItems(store, {}))).map(([, item]) => item);
}

export const statusesOf = async (run) => (await itemsOf(run)).map(({ status }) => status).join(' ');
