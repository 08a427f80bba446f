// SUBMITS sets how many submits each test makes, and SEED repeats the random choices.
import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { runWorkflow } from '../support/engine.ts';
import { paying, protocols, rudeSite, waysToHangUp, waysToTrust } from '../support/rude-site.ts';

const seed = Number(process.env.SEED ?? Date.now() % 1e6);
const ids = Array.from({ length: Number(process.env.SUBMITS ?? 60) }, (_, index) => `pay_${index}`);
const random = (name, below) => createHash('sha256').update(`${seed} ${name}`).digest().readUInt32BE() % below;
const buttonFor = (id) => ['form', 'fetch'][random(`button ${id}`, 2)];
const errorsOf = ({ steps }) => steps.slice(0, -1).map(({ error }) => error?.name);

const cases = protocols.flatMap((protocol) =>
  Object.keys(waysToTrust)
    .slice(0, protocol === 'http' ? 1 : 2)
    .map((way) => [protocol, way]),
);

describe.each(cases)(`over %s with %s (SEED=${seed})`, { timeout: 3_000_000 }, (protocol, way) => {
  test('a site that hangs up at random gets each submit once, and just those steps fail', async () => {
    const hangUpOn = (id) => waysToHangUp[random(`${protocol} ${id}`, 2 * waysToHangUp.length)];
    const portal = await rudeSite(protocol, { hangUpOn });
    const payments = ids.map((id) => ({ id, url: portal.url, button: buttonFor(id) }));
    const record = await runWorkflow({ ...paying(payments), browser: waysToTrust[way] }, { site: portal });
    expect(portal.paid).toEqual(ids);
    expect(errorsOf(record)).toEqual(ids.map((id) => hangUpOn(id) && 'OutcomeUnknown'));
  });

  test('a site that closes idle connections after a second fails no step', async () => {
    const portal = await rudeSite(protocol, { idleMs: 1000, latencyMs: 40 });
    // Each click is aimed at the 80 ms in which its request and the end of the connection cross.
    const pauseFor = (id) => 780 + random(`pause ${id}`, 200);
    const payments = ids.map((id) => ({ id, url: portal.url, button: buttonFor(id), pauseMs: pauseFor(id) }));
    const record = await runWorkflow({ ...paying(payments), browser: waysToTrust[way] }, { site: portal });
    expect(errorsOf(record)).toEqual(ids.map(() => undefined));
    expect(portal.paid).toEqual(ids);
  });
});
