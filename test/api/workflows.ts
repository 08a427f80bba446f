// The workflows that the API's tests start, under `serve` and in a stack.
import fs from 'node:fs';
import path from 'node:path';
import { sendingRows } from '../support/rows.ts';
import { inARow, output, workflowFiles } from '../support/workflows.ts';

const ask = (more) => ({
  type: 'ask',
  question: 'How many for ${variables.item}?',
  schema: { type: 'integer' },
  ...more,
});
const answered = { ...output, result: '${variables.answer}' };

/** Each account is the name of a profile. The site decides which of them fail. */
const fetching = (more) => ({
  inputs: {
    type: 'object',
    properties: { site: { type: 'string' }, accounts: { type: 'array', items: { type: 'string' } } },
  },
  profiles: ['*'],
  nodes: {
    all: {
      name: 'Each Account',
      type: 'each',
      items: '${variables.accounts}',
      profile: '${variables.item}',
      flow: 'fetch',
      next: 'done',
      ...more,
    },
    fetch: {
      name: 'Fetch Invoice',
      props: { site: '${variables.site}' },
      exec: async ({ site }) => {
        if ((await Http.post(`${site}/fetch`, dictionary.item)) !== 'ok') throw new Error('The account is locked.');
      },
    },
    done: output,
    ...(more.error && { incomplete: { ...output, outcome: 'failure' } }),
  },
});

const workflows = {
  fetching: fetching({}),
  'fetching-on': fetching({ error: 'incomplete' }),
  filing: {
    inputs: {
      type: 'object',
      properties: {
        file: { type: 'string', default: 'rows.csv' },
        size: { type: 'integer' },
        codes: { type: 'array', items: { type: 'string' } },
        claims: {
          type: 'array',
          items: { type: 'object', properties: { id: { type: 'string' }, amount: { type: 'number' } } },
        },
      },
    },
    nodes: { read: { exec: () => ({ output: Files.readFileSync(`uploads/${dictionary.file}`, 'utf8') }) } },
  },
  looping: {
    nodes: {
      rows: { type: 'loop', items: '${variables.rows}', as: 'row', body: 'work', next: 'total' },
      work: {
        next: 'rows',
        exec: () => {
          for (let line = 0; line < 250; line++) Log.info(`Line ${line}`);
        },
      },
      total: {
        exec: () => {
          throw new Error('It does not add up.');
        },
      },
    },
  },
  varied: {
    onBrowserLost: 'open',
    nodes: {
      open: { run: () => undefined, idempotent: true, transitions: [{ to: 'all' }] },
      all: { type: 'each', items: [1, 2], flow: 'judge', next: 'large' },
      judge: { type: 'llm', prompts: [{ role: 'user', content: 'Is this claim covered?' }] },
      large: { type: 'condition', if: '${variables.total} > 100', next: 'confirm', else: 'small' },
      confirm: { type: 'ask', question: 'Shall it be paid?' },
      small: { ...output, outcome: 'too_small' },
    },
  },
  echo: {
    inputs: { type: 'object', properties: { n: { type: 'integer', default: 1 }, id: { type: 'string' } } },
    triggers: [{ every: '15m', enabled: false }],
    nodes: {
      main: {
        exec: async () => {
          if (dictionary.site) await Http.post(dictionary.site, 'Submitted', { timeout: 100_000 });
          for (let line = 0; line < dictionary.n; line++)
            [Chat.writeOut, Log.info].forEach((write) => write(`Line ${line}`));
          const session = ['sessionID', 'userID', 'userEmail'].map(Session.getSessionValue);
          return { output: { n: dictionary.n, id: dictionary.id, session, cookies: Cookies.all() } };
        },
      },
    },
  },
  'prüfung files': {
    nodes: {
      main: {
        exec: () => {
          const names = Files.readdirSync('uploads');
          Files.mkdirSync('downloads/out');
          for (const name of names) Files.copyFileSync(`uploads/${name}`, `downloads/out/${name}`);
          return { output: names.map((name) => [name, Files.statSync(`uploads/${name}`).size]) };
        },
      },
    },
  },
  large: {
    nodes: {
      main: {
        exec: () => ({
          output: { $url: 'http://127.0.0.1:1/' },
          text: (dictionary.text = '"é'.repeat(200_000)).repeat(5),
        }),
      },
    },
  },
  asking: { nodes: inARow({ begin: { type: 'assign', set: {} }, ask: ask(), done: answered }) },
  keyed: { nodes: inARow({ ask: ask({ key: '${variables.item}' }), done: answered }) },
  impatient: { nodes: { first: ask({ timeout: 1, error: 'second' }), second: ask({ timeout: 1 }) } },
  polling: {
    nodes: { all: { type: 'each', items: ['a', 'b'], flow: 'ask' }, ...inARow({ ask: ask(), done: answered }) },
  },
  watched: {
    inputs: { type: 'object', properties: { item: { type: 'string' }, size: { type: 'integer' } }, required: ['item'] },
    nodes: inARow({
      copy: { exec: () => Files.copyFileSync('uploads/größe.txt', 'downloads/größe.txt') },
      ask: ask({ picture: true }),
      order: {
        name: 'Order it',
        run: async ({ page }) => {
          await page.setContent('<h1>Sold out</h1>');
          throw new Error('There are none left.');
        },
      },
      done: answered,
    }),
  },
  greeting: {
    nodes: {
      rows: { type: 'batch', items: [{ name: 'Ada' }, { name: 'Bo' }, { name: 'Cy' }], flow: 'show' },
      ...inARow({
        show: {
          run: ({ page, args }) =>
            page.setContent('<input><button>Next</button>').then(() => page.fill('input', args.item.name)),
        },
        press: { run: ({ page }) => page.getByRole('button', { name: 'Next' }).click() },
      }),
    },
  },
  rows: sendingRows,
  pictured: {
    nodes: {
      rows: { type: 'batch', items: ['<b>Zoë</b>'], flow: 'order', attempts: 1 },
      order: {
        run: async ({ page }) => {
          await page.setContent('<h1>Sold out</h1>');
          throw new Error('There are none left.');
        },
      },
    },
  },
  sides: {
    nodes: {
      both: { type: 'each', items: '${variables.pages}', flow: 'open', concurrency: 2 },
      ...inARow({
        open: {
          run: async ({ page }) => {
            await page.goto(dictionary.item);
            await page.request.get(`${dictionary.item}/../gate`, { timeout: 0 });
          },
        },
        file: { name: 'File it', run: ({ page }) => page.fill('[name=pin]', '##PIN##') },
      }),
    },
  },
  payers: {
    profiles: ['*'],
    nodes: {
      all: { type: 'each', items: '${variables.payers}', profile: '${variables.item}', flow: 'send' },
      send: { exec: () => Http.post('##SITE##', '##PIN##') },
    },
  },
  telling: {
    webhooks: [{ url: '##HOOK##', secret: '##HOOK_SECRET##' }],
    nodes: inARow({ ask: ask(), done: { ...output, outcome: 'counted' } }),
  },
};

/** Gives their folders. */
export function writeServedWorkflows(folder) {
  for (const [name, workflow] of Object.entries(workflows)) {
    for (const [file, content] of Object.entries(workflowFiles(workflow))) {
      fs.mkdirSync(path.dirname(path.join(folder, name, file)), { recursive: true });
      fs.writeFileSync(path.join(folder, name, file), content);
    }
  }
  for (const name of ['sign-in-with-code', 'take-over'])
    fs.cpSync(path.join(import.meta.dirname, '../../workflows', name), path.join(folder, name), { recursive: true });
  return fs.readdirSync(folder).map((name) => path.join(folder, name));
}
