// A run that files three claims, on a site that can cause a fault just as it gets one.
import { site, attachment } from '../support/site.ts';
import { user, workflowFolder } from '../support/cli.ts';
import { inARow, output } from '../support/workflows.ts';

export const claims = ['a', 'b', 'c'];

const filing = (claim) => `module.exports = async (page) => {
  await page.goto(dictionary.site + '/form?claim=${claim}');
  await page.click('button');
  const [receipt] = await Promise.all([page.waitForEvent('download'), page.click('a')]);
  require('fs').copyFileSync(await receipt.path(), 'workspace/${claim}');
  return { ${claim}: require('fs').statSync('workspace/${claim}').size };
};`;

export const receiptBytes = 300_000;

/** `onRequest(path, claim, response)` sees each request first, and gives true to leave it unanswered. */
export async function startFiling(onRequest, { node = {}, me = user() } = {}) {
  const pages = {
    '/form': (claim) => `<form method="post" action="/submit?claim=${claim}"><button>File</button></form>`,
    '/submit': (claim) => `<a href="/receipt?claim=${claim}">Receipt</a>`,
    '/receipt': (claim, ...exchange) => attachment(`${claim}.bin`, Buffer.alloc(receiptBytes, claim))(...exchange),
  };
  const routes = Object.entries(pages).map(([path, page]) => [
    path,
    (request, response) => {
      const claim = request.url.searchParams.get('claim');
      return onRequest(path, claim, response) === true ? undefined : page(claim, request, response);
    },
  ]);
  const portal = await site(Object.fromEntries(routes));
  const nodes = claims.map((claim) => [claim, { run: filing(claim), onScriptFailure: 'cancel', ...node }]);
  const folder = workflowFolder({ nodes: inARow({ ...Object.fromEntries(nodes), done: output }) });
  const running = me.start(['run', folder, '--input', `site=${portal.url}`, '--allow-host', portal.host, '--json']);
  return { ...running, filed: () => portal.hits('/submit').map(({ url }) => url.searchParams.get('claim')) };
}
