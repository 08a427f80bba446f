import { Buffer } from 'buffer';
import type { Json } from '../../../core/json.ts';
import type { ChatLine } from '../../system-messages.ts';
import { formatLine } from '../console.ts';
import { call, post } from '../host.ts';
import { describeType, toText } from './arguments.ts';

function postLine(kind: ChatLine['kind'], values: unknown[], details: ChatLine['details'] = {}): void {
  post({ type: 'chat', line: { kind, text: formatLine(...values), details } });
}

function bytesOf(content: unknown): Buffer {
  if (typeof content === 'string') return Buffer.from(content);
  if (content instanceof Uint8Array || content instanceof ArrayBuffer) return Buffer.from(new Uint8Array(content));
  throw new TypeError(`A file's content must be text or bytes, but is ${describeType(content)}.`);
}

export const chat = {
  writeOut: (...values: unknown[]): void => postLine('out', values),
  writeThinking: (...values: unknown[]): void => postLine('thinking', values),
  writeError: (...values: unknown[]): void => postLine('error', values),
  writeAgentStart: (mainSessionId: Json, subSessionId: Json, agentName: Json = '', flowEntry?: Json): void =>
    postLine('agent_start', [agentName], { mainSessionId, subSessionId, agentName, flowEntry }),
  writeAgentProgress: (subSessionId: Json, current: Json, total: Json, message: unknown = ''): void =>
    postLine('agent_progress', [message], { subSessionId, current, total }),
  writeAgentStream: (subSessionId: Json, content: unknown = '', isPartial?: Json): void =>
    postLine('agent_stream', [content], { subSessionId, isPartial }),
  writeAgentEnd: (subSessionId: Json, status: Json = '', result?: Json, duration?: Json): void =>
    postLine('agent_end', [status], { subSessionId, status, result, duration }),
  writeFiles(given: unknown): void {
    if (!Array.isArray(given)) throw new TypeError('writeFiles takes a list of { name, content, mimeType }.');
    const files = (given as { name: unknown; content: unknown; mimeType?: Json }[]).map(
      ({ name, content, mimeType = null }) => {
        const fileName = toText(name, "A file's name");
        const path = call({ op: 'chat.file', name: fileName, base64: bytesOf(content).toString('base64') });
        return { path, mimeType };
      },
    );
    postLine('files', [files.map(({ path }) => path).join(', ')], { files });
  },
};
