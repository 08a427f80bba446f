// The workflow's `browser` settings.
import { z } from 'zod';
import { countUpTo } from '../../contract/nodes/formats.ts';
import { limits } from '../../core/limits.ts';

const token = /##[A-Z][A-Z0-9_]*##/;
const text = z.string('must be text, with any token in quotes').min(1);

/** A value that contains a credential token is accepted here, because it is only known during a run. */
function textWhere(isValid: (value: string) => boolean, remedy: string): z.ZodString {
  return text.refine((value) => {
    try {
      return token.test(value) || isValid(value);
    } catch {
      return false;
    }
  }, remedy);
}

export const proxyRemedy =
  'must be an http, https or socks5 address with no password in it, such as http://proxy.example:3128';

export function proxyUrlOf(server: string): URL | undefined {
  const url = URL.parse(server.includes('://') ? server : `http://${server}`);
  return url && /^(https?|socks5):$/.test(url.protocol) && url.hostname && !url.username && !url.password
    ? url
    : undefined;
}

const pixels = countUpTo(limits.viewportPixels);

export const browserFormat = z.strictObject({
  locale: textWhere(
    (value) => Intl.getCanonicalLocales(value).length > 0,
    'must be a locale, such as de-DE',
  ).optional(),
  timezoneId: textWhere(
    (timeZone) => !!new Intl.DateTimeFormat('en', { timeZone }),
    'must be a time zone, such as Europe/Berlin',
  ).optional(),
  viewport: z.strictObject({ width: pixels, height: pixels }).optional(),
  userAgent: text.optional(),
  httpCredentials: z
    .strictObject({
      username: text,
      password: text,
      origin: textWhere(
        (value) => /^https?:$/.test(new URL(value).protocol),
        'must be an origin, such as https://portal.example',
      )
        .describe('The only origin that gets them.')
        .optional(),
      send: z.enum(['unauthorized', 'always']).optional(),
    })
    .optional(),
  proxy: z
    .strictObject({
      server: textWhere((value) => proxyUrlOf(value) !== undefined, proxyRemedy),
      username: text.optional(),
      password: text.optional(),
      bypass: text
        .describe('Hosts that are reached directly, with commas between them. .example.com is any below that.')
        .optional(),
    })
    .describe('It carries the browser, page.request and system/http.')
    .optional(),
  persist: z.boolean().describe("Keep cookies and storage with the run's profile, from run to run.").optional(),
});
