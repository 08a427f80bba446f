// Checks a call's parameters against its rule, replaces placeholders with credentials, and finds where they will go.
import { isUtf8 } from 'node:buffer';
import { StepwrightError } from '../../core/errors.ts';
import { isDeeperThan, isObject, own } from '../../core/json.ts';
import { formatBytes, limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { looksLikeJson, escapeContextOfBody, type EscapeContext } from '../../credentials/escapes.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import {
  dialogUrls,
  focusedUrl,
  frameUrls,
  handleUrl,
  mainFrameOf,
  routedRequest,
} from '../../playwright/host/destinations.ts';
import type { Destination, ParamKind, Rule } from './rules.ts';

export type Params = Record<string, unknown>;

/** The protocol uses three levels of nesting for each level of a script's value, plus a few for the envelope. */
export const maxMessageDepth = 10 * limits.valueDepth;

/** The guard did not let a call reach the browser. The script sees an ordinary `Error`, and may catch it. */
export class BlockedCallError extends StepwrightError {
  constructor(message: string) {
    super('Error', message);
  }
}

export interface FilledCall {
  params: Params;
  /** The keys of the credentials that the page or the site will see. The page cannot see those in selectors. */
  exposed: Set<string>;
}

export interface CallDefaults {
  /** Those of the request that a route continues. */
  headers?: unknown;
  baseURL?: string | undefined;
}

export function fillCall(rule: Rule, params: Params, secrets: Secrets, defaults: CallDefaults = {}): FilledCall {
  if (isDeeperThan(maxMessageDepth, params))
    throw new BlockedCallError('An argument is nested too deeply. Pass it as JSON text.');
  // Playwright parses a snapshot's YAML in this process.
  if (
    params.expression === 'to.match.aria' &&
    JSON.stringify(params.expectedValue ?? '').length > limits.ariaSnapshotBytes
  )
    throw new BlockedCallError(
      `The snapshot is over the limit of ${formatBytes(limits.ariaSnapshotBytes)}. Match a part of the page.`,
    );
  const exposed = new Set<string>();
  const added = { length: 0 };
  const fillIn = (text: string, context: EscapeContext, used = exposed): string => {
    secrets.checkTokensAreWhole(text);
    return secrets.fill(text, context, used, added);
  };

  const fill = (value: unknown, kind: ParamKind, name: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => fill(item, kind, name));
    if (isObject(value)) {
      const fields = Object.entries(value).map(([key, item]) => [key, fill(item, kindOfField(key, kind), name)]);
      return Object.fromEntries(fields);
    }
    return typeof value === 'string' ? fillText(value, kind, name) : value;
  };

  const fillText = (text: string, kind: ParamKind, name: string): string => {
    switch (kind) {
      case 'address':
        return checkUrl(fillIn(text, 'url'), text, defaults.baseURL);
      case 'argument':
        return fillIn(text, looksLikeJson(text) ? 'json' : 'text');
      case 'body':
        return fillBody(text, name !== 'body' || params.isBase64 === true);
      case 'selector':
        return fillIn(text, kind, new Set());
      case 'plain':
      case 'patterns':
      case 'refused':
        return secrets.tokens.replace(text, (key) => {
          throw new BlockedCallError(
            `##${key}## cannot be filled in for "${name}". Use it with fill, type, a URL or a request.`,
          );
        });
      default:
        return fillIn(text, kind);
    }
  };

  const fillBody = (body: string, isBase64: boolean): string => {
    const bytes = Buffer.from(body, isBase64 ? 'base64' : 'utf8');
    if (!isUtf8(bytes)) return body;
    const text = bytes.toString();
    const context = escapeContextOfBody(contentTypeIn(params.headers ?? defaults.headers), text);
    return Buffer.from(fillIn(text, context)).toString(isBase64 ? 'base64' : 'utf8');
  };

  const filled = Object.entries(params).map(([name, value]) => {
    const kind = Object.hasOwn(rule.params, name) ? rule.params[name] : undefined;
    if (!kind || kind === 'refused')
      throw new BlockedCallError(`The parameter "${cutText(name, 100)}" is not available in scripts.`);
    // The client matches routes itself, so the host intercepts everything and never runs a script's regular expression.
    if (kind === 'patterns')
      return [name, Array.isArray(value) && value.length > 0 ? [{ regexSource: '^', regexFlags: '' }] : []];
    return [name, fill(value, kind, name)];
  });
  return { params: Object.fromEntries(filled) as Params, exposed };
}

/** Returns the text that a call enters into the page, which is empty for other calls. */
export function enteredBy(method: string, { value, text, key }: Params): string {
  if (!/^(fill|type|press|keyboard(Type|InsertText|Press|Down))$/.test(method)) return '';
  // A named key, such as the Tab between two boxes, is not text.
  const entered = value ?? text ?? (typeof key === 'string' && key.length === 1 ? key : '');
  return typeof entered === 'string' ? entered : '';
}

/** Inside a serialized argument, `p` is a regular expression and `u` a URL. A file's `buffer` is base64. */
function kindOfField(key: string, kind: ParamKind): ParamKind {
  if (kind === 'argument') return key === 'p' || key === 'regexSource' ? 'code' : key === 'u' ? 'url' : kind;
  return kind === 'text' && key === 'buffer' ? 'body' : kind;
}

function contentTypeIn(headers: unknown): string | undefined {
  const isContentType = (name: unknown): boolean => typeof name === 'string' && /^content-type$/i.test(name);
  const header: unknown = Array.isArray(headers) && headers.find((item) => isContentType(own(item, 'name')));
  const value = own(header, 'value');
  return typeof value === 'string' ? value : undefined;
}

/** Returns the normalized URL, so that the browser cannot parse it differently than this check did. */
function checkUrl(filled: string, unfilled: string, baseURL: string | undefined): string {
  const url = URL.parse(/^(localhost|127\.0\.0\.1)\b/.test(filled) ? `http://${filled}` : filled, baseURL);
  if (url && /^(https?:|data:|blob:|about:blank($|[#?]))/.test(url.href)) return url.href;
  // The error quotes only the unfilled URL, because part of a credential would not be masked.
  const scheme = URL.parse(unfilled)?.protocol;
  const problem =
    url && url.protocol === scheme ? `A ${scheme} URL is not allowed` : `"${cutText(unfilled, 200)}" is an invalid URL`;
  const relative = url || baseURL ? '' : ' A relative address needs browser.baseURL.';
  throw new BlockedCallError(`${problem}. A script can use http, https, data:, blob: and about:blank.${relative}`);
}

/** Returns the URLs that will receive a call's values. An undefined item is a destination that cannot be determined. */
export async function destinationsOf(
  to: Exclude<Destination, 'element'> | undefined,
  { type, object }: { type: string; object: unknown },
  params: Params,
): Promise<(string | undefined)[]> {
  const address = typeof params.url === 'string' ? params.url : undefined;
  switch (to) {
    case 'address':
      return [address];
    case 'frame': {
      const urls = await frameUrls(type === 'Page' ? mainFrameOf(object) : object, params.selector);
      return address === undefined ? urls : [...urls, URL.parse(address, urls[0])?.href];
    }
    case 'handle':
      return [handleUrl(object)];
    case 'focus':
      return [await focusedUrl(object)];
    case 'route':
      return [address ?? routedRequest(object).url()];
    case 'dialog':
      return dialogUrls(object);
    case 'listed':
      // Cookies name a url, and HTTP credentials an origin. A cookie for a whole domain has no single origin.
      return [params.cookies ?? params.httpCredentials].flat().map((item) => {
        const url = own(item, 'url') ?? own(item, 'origin');
        return typeof url === 'string' ? url : undefined;
      });
    case undefined:
      return [undefined];
  }
}
