// The dictionary and the session.
import { expect, test } from 'vitest';
import { responseOf, runWorkflow } from '../../support/engine.ts';
import { inARow, output } from '../../support/workflows.ts';

const limit = 1_572_864;

// Random, so that it does not shrink when it is stored.
const files = {
  'src/scripts/text.js': `export function textOf(bytes) {
    let seed = 1;
    const letters = Array.from({ length: Math.floor(bytes / 3) }, () => String.fromCharCode(0x4e00 + ((seed = (seed * 48271) % 2147483647) % 20000)));
    return letters.join('') + 'x'.repeat(bytes % 3);
  }`,
};
const using = (body) => ({
  exec: `import { textOf } from './text.js'; import Session from 'system/session'; export function exec() { ${body} }`,
});

test('a dictionary of exactly the limit survives a step, and one byte more fails and changes nothing', async () => {
  const room = limit - '{"text":""}'.length;
  const nodes = inARow({
    fill: using(`dictionary.text = textOf(${room});`),
    overfill: { exec: () => void (dictionary.text += 'x'), error: 'compare' },
    compare: using(`return dictionary.text === textOf(${room});`),
  });
  const { response, dictionary, steps, store } = await runWorkflow({ nodes, files });
  expect([response, Buffer.byteLength(JSON.stringify(dictionary))]).toEqual([true, limit]);
  expect(steps[1].error.message).toContain('1,572,865 bytes of JSON, over the limit of 1,572,864');
  expect((await store.flow()).dictionary.parts[0].stored.chunks).toBeGreaterThan(1);
});

test('so does a session', async () => {
  const nodes = inARow({
    fill: using(
      `dictionary.room = ${limit} - Session.getSessionSize() - '"tëxt":"",'.length - 1; Session.setSessionValue('tëxt', textOf(dictionary.room));`,
    ),
    overfill: { ...using(`Session.setSessionValue('tëxt', textOf(dictionary.room + 1));`), error: 'compare' },
    compare: using(`return [Session.getSessionValue('tëxt') === textOf(dictionary.room), Session.getSessionSize()];`),
    done: { ...output, result: '${session}' },
  });
  const { response, result, steps } = await runWorkflow({ nodes, files });
  expect([response, Buffer.byteLength(JSON.stringify(result))]).toEqual([[true, limit], limit]);
  expect(steps[1].error.message).toContain('The session would take 1,572,865 bytes');
});

test("the session's methods", async () => {
  const exec = () => {
    const values = {
      text: 'é',
      number: 0,
      no: false,
      nothing: null,
      ['__proto__']: 1,
      ['long'.repeat(1000)]: 2,
      '': 3,
    };
    const before = Session.getSessionSize();
    for (const [key, value] of Object.entries(values)) Session.setSessionValue(key, value);
    const kept = Object.entries(values).every(
      ([key, value]) => Session.hasSessionKey(key) && Session.getSessionValue(key) === value,
    );
    const grewByItsJson = Session.getSessionSize() - before === Buffer.byteLength(JSON.stringify(values)) - 1;
    for (const key of ['text', 'userID', 'never there']) Session.deleteSessionValue(key);
    const deleted = ['text', 'userID', 'constructor'].map((key) =>
      [Session.hasSessionKey(key), typeof Session.getSessionValue(key)].join(),
    );
    Session.clearSessionStorage();
    const cleared = [Session.hasSessionKey('number'), Session.getSessionSize() - before];
    const given = ['requestID', 'sessionID', 'userID', 'userEmail'].map(Session.getSessionValue);
    return {
      kept,
      grewByItsJson,
      deleted,
      cleared,
      given: given.slice(2),
      ids: [given[0] === flowContext.requestId, given[1] === flowContext.sessionId],
    };
  };
  expect(await responseOf(exec, { request: { userId: 'u1' } })).toEqual({
    kept: true,
    grewByItsJson: true,
    deleted: Array(3).fill('false,undefined'),
    cleared: [false, 0],
    given: ['u1', ''],
    ids: [true, true],
  });
});

test('the session refuses all but simple values', async () => {
  const exec = () =>
    [{}, [], undefined, NaN].map((value) => {
      try {
        return Session.setSessionValue('key', value);
      } catch ({ message }) {
        return message.split('.')[0];
      }
    });
  expect(await responseOf(exec)).toEqual(
    ['an object', 'an array', 'undefined', 'NaN'].map((kind) => `The value for "key" is ${kind}`),
  );
});

test('a session write outlives a script that fails, reaches templates, and is wiped with the run', async () => {
  const write = () => {
    Session.setSessionValue('a.b', 5);
    throw new Error('Afterwards');
  };
  const { id, result, store } = await runWorkflow({
    nodes: {
      write: { exec: write, error: 'done' },
      done: { ...output, result: ['${session.a.b}', '${session.requestID}'] },
    },
  });
  expect([result, await store.session().all()]).toEqual([[5, id], {}]);
});

test('fifteen branches that write the session at once lose no write', async () => {
  const nodes = {
    all: { type: 'each', items: Array.from({ length: 15 }, (_, index) => index), flow: 'write', next: 'done' },
    write: {
      exec: () =>
        ['a', 'b', 'c', 'd'].forEach((key) => Session.setSessionValue(`${key}${dictionary.item}`, dictionary.item)),
    },
    done: { ...output, result: '${session}' },
  };
  const written = Object.entries((await runWorkflow({ nodes })).result).filter(
    ([key, value]) => key.slice(1) === String(value),
  );
  expect(written).toHaveLength(60);
});
