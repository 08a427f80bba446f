// Removes credentials and details of the host from the browser's replies and events before a script sees them.
import { isUtf8 } from 'node:buffer';
import { LimitError } from '../../core/errors.ts';
import { isDeeperThan, isObject, mapText, own } from '../../core/json.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import type { ServerMessage } from '../../playwright/host/connection.ts';
import type { ConnectionFailures } from '../session/connection-failures.ts';
import { maxMessageDepth } from './outgoing.ts';

// These fields hold protocol keywords, which a password such as "load" must not corrupt, or base64 of binary data.
const neverMasked = new Set(
  'guid type add remove loadStates method resourceType fetchUid browserName sameSite v d bi b pdf'.split(' '),
);
const base64Bodies = new Set(['binary', 'postData']);

const hiddenInitializers: Partial<Record<string, (initializer: unknown) => object>> = {
  Artifact: () => ({ absolutePath: '' }),
  BrowserType: () => ({ executablePath: '' }),
  // The client resolves the addresses of routes and assertions itself.
  BrowserContext: (initializer) => ({ options: { baseURL: own(own(initializer, 'options'), 'baseURL') } }),
};

export function sanitizeForScript(
  message: ServerMessage,
  secrets: Secrets,
  failures: ConnectionFailures,
): ServerMessage {
  const { id, guid, method, ...content } = message;
  if (isDeeperThan(maxMessageDepth, content))
    throw new LimitError('A value from the page is nested too deeply. Return it as JSON text.');
  const error = content.error?.error;
  if (error) {
    const explained = failures.explain(error.message, content.log?.join('\n'));
    content.error = { error: { ...error, message: secrets.maskErrorForScript(explained), stack: '' } };
    const details = content.errorDetails;
    if (details?.customErrorMessage)
      content.errorDetails = { ...details, customErrorMessage: secrets.maskErrorForScript(details.customErrorMessage) };
    content.log &&= content.log.map((line) => secrets.maskErrorForScript(line));
  }
  const hidden =
    method === '__create__' && hiddenInitializers[content.params?.type ?? '']?.(content.params?.initializer);
  if (hidden) content.params = { ...content.params, initializer: { ...content.params?.initializer, ...hidden } };
  return { id, guid, method, ...(secrets.hasSecrets ? (mask(content, '', secrets) as object) : content) };
}

function mask(value: unknown, field: string, secrets: Secrets): unknown {
  if (Array.isArray(value)) return value.map((item) => mask(item, field, secrets));
  if (isObject(value)) {
    // An IndexedDB record holds the page's own JSON, where a key such as "type" is not a protocol field.
    const maskField = (key: string, item: unknown): unknown =>
      field === 'records' && (key === 'key' || key === 'value')
        ? mapText(item, (text) => secrets.maskForScript(text))
        : mask(item, key, secrets);
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, maskField(key, item)]));
  }
  if (typeof value !== 'string' || neverMasked.has(field)) return value;
  return base64Bodies.has(field) ? maskBody(value, secrets) : secrets.maskForScript(value);
}

function maskBody(base64: string, secrets: Secrets): string {
  const bytes = Buffer.from(base64, 'base64');
  // Masking would corrupt an image or a document, so it is left unmasked, as a download would be.
  if (bytes.includes(0) || bytes.toString('latin1', 0, 5) === '%PDF-') return base64;
  const encoding = isUtf8(bytes) ? 'utf8' : 'latin1';
  return Buffer.from(secrets.maskForScript(bytes.toString(encoding)), encoding).toString('base64');
}
