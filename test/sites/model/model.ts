// A stand-in for a model. Its replies are scripted, so it shows what Stepwright does with them, and not how good any model is.
import { listen } from '../server.ts';
import { checkConversation, wires } from './wires.ts';

/**
 * `replies` is a list, or a function of the turn. A reply is text, a call or a list of calls, `{ refusal }`, `{ status, message }`,
 * `{ text, reasoning, calls, isCutOff }`, or a function of the turn that gives one of those.
 */
export async function startModel(replies, port = 0) {
  const turns = [];
  const server = await listen(async ({ path, headers, body }, response) => {
    const wire = Object.values(wires).find((each) => each.path.test(path));
    const send = (status, value, more = {}) =>
      response.writeHead(status, { 'content-type': 'application/json', ...more }).end(JSON.stringify(value));
    try {
      const turn = turnOf(wire.read(JSON.parse(body), path), wire.keyOf(headers), body);
      const scripted = Array.isArray(replies) ? replies[turns.length] : replies;
      turns.push(turn);
      if (scripted === undefined)
        throw new Error(`No reply is scripted for turn ${turns.length}, after: ${turn.results.at(-1)}`);
      const reply = typeof scripted === 'function' ? await scripted(turn, response) : scripted;
      if (reply === undefined) return;
      if (reply.status) return send(reply.status, wire.error(reply.message), { 'retry-after': '0' });
      const calls = [reply.calls ?? reply]
        .flat()
        .filter(({ name }) => name)
        .map(({ name, input }, index) => ({ id: `call_${turns.length}_${index}`, name, input: withRef(input, turn) }));
      send(200, (turn.reply = wire.write({ ...(typeof reply === 'string' ? { text: reply } : reply), calls }, turn)));
    } catch (error) {
      send(400, wire.error(error.message.replace(/\s+/g, ' ')));
    }
  }, port);
  return { ...server, turns, name: `openai-compatible:port-${new URL(server.url).port}` };
}

function turnOf({ parts, ...request }, key, raw) {
  checkConversation({ parts, ...request });
  const texts = parts.flatMap(({ text }) => text ?? []);
  const pageMark = '# The current page';
  const task = parts.find(({ role }) => role === 'user').text;
  return {
    ...request,
    parts,
    key,
    raw,
    task,
    text: texts.join('\n'),
    page: texts.at(-1).split(pageMark)[1] ?? '',
    results: parts.filter(({ result }) => result).map(({ text }) => text.split(pageMark)[0].trim()),
    node: /# The node\n([^:\n]*)/.exec(task)?.[1],
    /** What the first group of `pattern` finds in the task, as it stands there. */
    told: (pattern) => pattern.exec(task)?.[1],
  };
}

/** `on` is the start of an element's line in the snapshot, such as `button "Go"`. */
function withRef(input, { page }) {
  if (!input?.on) return input;
  const { on, ...rest } = input;
  const line = page.split('\n').find((text) => text.replace(/^ *- '?/, '').startsWith(on) && text.includes('[ref='));
  if (!line) throw new Error(`The page has no ${on}: ${page}`);
  return { ...rest, ref: /\[ref=(\w+)\]/.exec(line)[1] };
}

export const call = (name, input = {}) => ({ name, input });
export const navigate = (url) => call('navigate', { url });
export const click = (on) => call('click', { on });
export const fill = (label, text) => call('fill', { on: `textbox "${label}"`, text });
export const take = (to?, rest = {}) => call('take_transition', { to, summary: 'Done.', ...rest });
export const handingOn = (values) => ({ variables: Object.entries(values).map(([name, value]) => ({ name, value })) });
