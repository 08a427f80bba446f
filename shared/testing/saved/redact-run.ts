// Turns a recorded run into a test that holds no secret.
import { buffer } from 'node:stream/consumers';
import { asError, StepwrightError } from '../../core/errors.ts';
import { formatBytes, limits } from '../../core/limits.ts';
import type { Credentials } from '../../credentials/credential.ts';
import { isSafeMethod } from '../../network/submits.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { describeRequest } from '../http/fields.ts';
import { decompress, type HttpAnswer, type HttpReply, type HttpRequest } from '../http/messages.ts';
import { withoutCsrfTokens } from './changing.ts';
import type { Exchange, SavedTest, Setup } from './format.ts';
import { Labels } from './labels.ts';
import { pathAndResultOf, submissionsIn } from './outcome.ts';
import { any } from './patterns.ts';
import { kindOf } from './playback.ts';
import type { RecordedExchange, Recorder } from './recorder.ts';
import { Redactor } from './redactor.ts';
import { addSecretsOfReply, addSecretsOfRequest, redactSetCookie } from './traffic-secrets.ts';

type WholeExchange = HttpAnswer & { place: string; request: HttpRequest };

const ofTheConnection = /^(connection|keep-alive|transfer-encoding|trailer|content-(length|encoding)|alt-svc)$/;

export function tooLarge(): Error {
  const limit = formatBytes(limits.savedTestBytes);
  return new StepwrightError(
    'LimitError',
    `The run's traffic is over the limit of ${limit}. Save a run with fewer items.`,
  );
}

export async function redactRun(
  recorder: Recorder,
  store: RunStore,
  given: Pick<Setup, 'date' | 'request' | 'ignore' | 'keys' | 'model'>,
): Promise<SavedTest> {
  const redactor = new Redactor();
  const standInsFor = (credentials: Credentials): Credentials =>
    Object.fromEntries(Object.entries(credentials).map(([key, each]) => [key, redactor.addCredential(key, each)]));
  const credentials = standInsFor(recorder.credentials);
  const profiles = [...recorder.profiles].map(([name, each]) => [name, standInsFor(each)] as const);
  const all = [credentials, ...profiles.map(([, each]) => each)].flatMap((each) => Object.values(each));
  const [kept, characters] = [new Set(all.map(({ value }) => value)), new Set<unknown>()];
  for (const [value, key] of recorder.keyedValues) {
    if (key.startsWith('CHARACTER:')) characters.add(value);
    else if (value.trim() && !kept.has(value)) redactor.addKeyed(value, key);
  }
  for (const value of Object.values(given.request.cookies)) if (value) redactor.add(value, 'cookie');

  const whole = wholeExchanges(recorder.exchanges);
  const inputs = JSON.stringify(given.request.inputs);
  for (const { request, reply } of whole) {
    addSecretsOfRequest(redactor, request, await describeRequest(request), inputs);
    if (reply) addSecretsOfReply(redactor, reply, inputs);
  }
  for (const each of all) each.origins &&= redactor.json(each.origins);

  const labels = new Labels(redactor.labels);
  const exchanges: Exchange[] = [];
  for (const { place, request, reply, cut } of whole) {
    const redacted = { ...request, url: redactor.text(request.url), body: redactor.bytes(request.body) };
    const described = withoutCsrfTokens(labels.apply(redactor.json(await describeRequest(redacted))));
    // A sign-in that asks for single characters of a password must not leave them here.
    for (const [name, value] of Object.entries(described.fields))
      if (characters.has(value)) described.fields[name] = any;
    const answer = { reply: reply && redactReply(redactor, reply, Date.parse(given.date)), cut };
    exchanges.push({ place, kind: kindOf(request), ...described, ...answer });
  }

  const uploads = new Map<string, Buffer>();
  const folder = store.folder('uploads');
  for (const [name, entry] of await folder.everything())
    if (entry.kind === 'file')
      uploads.set(redactor.text(name.slice(1)), redactor.bytes(await buffer(await folder.open(entry))));

  const { answers, modelReplies } = recorder;
  const { inputs: givenInputs, cookies, ...others } = given.request;
  const redactValues = <T extends object>(values: T): T =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, redactor.json(value)])) as T;
  const { path, result } = await pathAndResultOf(store, recorder.places);
  const setup: Setup = {
    format: 1,
    date: given.date,
    timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    request: { inputs: redactValues(givenInputs), cookies: redactValues(cookies), ...redactValues(others) },
    ignore: given.ignore,
    credentials,
    profiles: Object.fromEntries(profiles.map(([name, each]) => [redactor.text(name), each])),
    standIns: redactor.labels,
    keys: given.keys.map(redactValues),
    answers: answers.map((each) => ({ ...each, answer: redactor.json(each.answer) })),
    model: modelReplies.length > 0 ? given.model : undefined,
    modelReplies: modelReplies.map((each) => ({ ...redactValues(each), place: each.place, node: each.node })),
  };
  return {
    setup,
    expected: { path, result: labels.apply(redactValues(result)), submitted: submissionsIn(exchanges) },
    unreachable: Object.fromEntries(redactor.json(recorder.unreachable)),
    exchanges,
    uploads,
  };
}

function wholeExchanges(recorded: RecordedExchange[]): WholeExchange[] {
  let bytes = 0;
  const answered = new Set(recorded.filter(({ cut }) => !cut).map(({ request }) => request.url));
  // A page that was left did not wait for these. In a replay it may, and then gets the reply from another time.
  const isAbandoned = ({ request, cut }: RecordedExchange): boolean =>
    cut === 'open' && kindOf(request) === 'background' && isSafeMethod(request.method) && answered.has(request.url);
  return recorded
    .filter((exchange) => !isAbandoned(exchange))
    .map(({ place, request, requestBody, reply, replyBody, cut }) => {
      const bodyOf = ({ headers }: Pick<HttpRequest, 'headers'>, chunks: Buffer[]): Buffer => {
        let body: Buffer;
        try {
          body = decompress({ headers, body: Buffer.concat(chunks) });
        } catch (cause) {
          const problem = `A body from ${new URL(request.url).origin} cannot be decompressed: ${asError(cause).message}.`;
          throw new StepwrightError('HttpError', problem, { cause });
        }
        if ((bytes += body.length) > limits.savedTestBytes) throw tooLarge();
        return body;
      };
      const whole = reply && { ...reply, body: bodyOf(reply, replyBody) };
      return { place, request: { ...request, body: bodyOf(request, requestBody) }, reply: whole, cut };
    });
}

function redactReply(redactor: Redactor, { status, headers, body }: HttpReply, now: number): HttpReply {
  // Without its date, a reply that has a `last-modified` would stay longer in the cache as the test grows old.
  const isKept = (name: string): boolean =>
    !ofTheConnection.test(name) && (name !== 'date' || 'last-modified' in headers);
  const redacted = Object.entries(headers)
    .filter(([name]) => isKept(name))
    .map(([name, value]): [string, string | string[]] => [
      name,
      name === 'set-cookie' ? [value].flat().map((line) => redactSetCookie(redactor, line, now)) : redactor.json(value),
    ]);
  return { status, headers: Object.fromEntries(redacted), body: redactor.bytes(body) };
}
