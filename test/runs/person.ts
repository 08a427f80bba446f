// A person at a run's page, who knows only its pictures and sends only points and keys.
import { expect, vi } from 'vitest';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { sendInput } from '../../shared/runs/live/take-over.ts';
import { readScreen, watch } from '../../shared/runs/live/watch.ts';

export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 25 });

/** Each element gets a row of its own, 50 pixels high, so that `click(2)` is on the third. */
export const inRows = (...elements) =>
  `<!doctype html><style>body{margin:0}.row{height:50px}.row>*,.row label>*{box-sizing:border-box;height:40px;width:200px;border:0}</style>` +
  elements.map((element) => `<div class="row">${element}</div>`).join('');

export const click = (row) => ['down', 'up'].map((type) => ({ type, x: 20, y: row * 50 + 20 }));
export const keys = (text) => [...text].map((character) => ({ type: 'text', text: character }));

export function screenOf({ stores }, store, isWanted = ({ picture }) => picture) {
  return eventually(async () => {
    const { screen } = await readScreen(stores, store, await watch(store));
    expect(screen && isWanted(screen), JSON.stringify({ ...screen, picture: undefined })).toBeTruthy();
    return screen;
  });
}

export function questionOf(store, isNew = () => true) {
  return eventually(async () => {
    const question = (await readRecord(store)).questions.find(isNew);
    expect(question).toBeDefined();
    return question;
  });
}

export async function personAt(runtime, store, holder = 'the first person') {
  const question = await questionOf(store);
  const request = { questionId: question.id, holder };
  let seq = 0;
  return {
    question,
    send: async (...inputs) =>
      sendInput(runtime.stores, await runtime.cipher(), store, { ...request, seq: ++seq, inputs: inputs.flat() }),
    sees: (isWanted) => screenOf(runtime, store.ofFlow(question.takeover.flow), isWanted),
    answer: (answer) => runtime.answer(store, { ...request, answer }),
    giveUp: () => runtime.answer(store, { ...request, answer: null, givesUp: true }),
  };
}
