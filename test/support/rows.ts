// A batch of flow scripts, and the site that it sends its rows to.
import { site } from './site.ts';

const props = { id: '${item.id}' };

export const sendingRows = {
  nodes: {
    rows: {
      type: 'batch',
      file: 'uploads/rows.csv',
      columns: { id: 'text', amount: 'number' },
      key: '${item.id}',
      flow: 'open',
      attempts: 1,
    },
    open: {
      props,
      idempotent: true,
      next: 'send',
      exec: async ({ id }) => {
        if ((await Http.post(`${dictionary.site}/open`, id)) !== 'ok') throw new Error('The form is down.');
      },
    },
    send: {
      props,
      exec: async ({ id }) => {
        if ((await Http.post(`${dictionary.site}/send`, id)) !== 'ok') throw new Error('There was no receipt.');
        return { receipt: `R-${id}` };
      },
    },
  },
};

/** Until `mend` is called, a row fails if its id has "down", and becomes unknown if it has "lost". */
export async function rowsSite() {
  let isMended = false;
  const unless =
    (word) =>
    ({ body }) =>
      isMended || !String(body).includes(word) ? 'ok' : 'no';
  const { url, hits } = await site({ '/open': unless('down'), '/send': unless('lost') });
  return { url, sent: () => hits('/send').map(({ body }) => String(body)), mend: () => void (isMended = true) };
}

/** The first row is on line 3. A row whose id has "bad" is rejected. */
export function rowsFile(ids) {
  return ['Claims', 'id,amount', ...ids.map((id) => `${id},${id.includes('bad') ? 'many' : 1}`)].join('\n');
}
