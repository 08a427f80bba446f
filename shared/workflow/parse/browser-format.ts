// The workflow's `browser` settings.
import { z } from 'zod';
import { countUpTo } from '../../contract/nodes/formats.ts';
import { limits } from '../../core/limits.ts';
import { certificateRemedy, certificatesIn } from './certificates.ts';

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

export const httpsOriginRemedy = 'must be an https origin with no path or wildcard, such as https://portal.example';

export function httpsOriginOf(origin: string): URL | undefined {
  const url = URL.parse(origin);
  return url?.protocol === 'https:' && url.href === `${url.origin}/` && !url.host.includes('*') ? url : undefined;
}

export const baseUrlRemedy = 'must be an http or https address, such as https://portal.example/app/';
export const isWebAddress = (value: string): boolean => /^https?:$/.test(URL.parse(value)?.protocol ?? '');

const certificates = textWhere((value) => certificatesIn(value).length > 0, certificateRemedy);
/** Anyone who can see a workflow can read its file. */
const secret = text.regex(token, 'must be a token, such as "##CLIENT_KEY##". Store its value with "profile set"');

const clientCertificate = z
  .strictObject({
    origin: textWhere((value) => httpsOriginOf(value) !== undefined, httpsOriginRemedy),
    cert: certificates.describe('The certificate in PEM form, then any that lead to its authority.').optional(),
    key: secret.describe('A token for the private key in PEM form.').optional(),
    pfx: secret.describe('A token for a .pfx or .p12 file in base64, in place of cert and key.').optional(),
    passphrase: secret.optional(),
  })
  .refine(({ cert, key, pfx }) => (pfx ? !cert && !key : cert && key), 'must have either cert and key, or pfx');
export type ClientCertificate = z.infer<typeof clientCertificate>;

const permission = z.enum([
  'accelerometer',
  'ambient-light-sensor',
  'background-sync',
  'camera',
  'clipboard-read',
  'clipboard-write',
  'geolocation',
  'gyroscope',
  'local-fonts',
  'local-network-access',
  'magnetometer',
  'microphone',
  'midi',
  'midi-sysex',
  'notifications',
  'payment-handler',
  'screen-wake-lock',
  'storage-access',
]);

const pixels = countUpTo(limits.viewportPixels);

export const browserName = z
  .string('must be the name of a browser')
  .regex(
    /^[A-Za-z][\w-]{0,39}$/,
    'must be the name of a browser, such as office, and never its address. Put the address in STEPWRIGHT_BROWSER_<NAME>',
  );

/** Our proxy carries these out, and it does not see a remote browser's traffic. */
const localSettings = {
  proxy: 'Give the remote browser its proxy where it runs',
  ca: 'Have the remote browser trust the authority where it runs',
  clientCertificates: 'Give the remote browser the certificate where it runs',
};

export const browserFormat = z.strictObject({
  use: browserName.describe('A remote browser, by the name that whoever runs the workflow has given it.').optional(),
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
  baseURL: textWhere(isWebAddress, baseUrlRemedy).describe('What relative addresses in scripts start from.').optional(),
  bypassCSP: z.boolean().describe("Ignore the pages' Content Security Policy.").optional(),
  extraHTTPHeaders: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a valid name for a header'),
      z.string('must be text, in quotes').regex(/^[^\r\n\0]*$/, 'must be one line'),
    )
    .describe('Sent to every site, by the browser and by page.request.')
    .optional(),
  geolocation: z
    .strictObject({
      latitude: z.number().min(-90).max(90),
      longitude: z.number().min(-180).max(180),
      accuracy: z.number().min(0).optional(),
    })
    .describe('Pages can read it if permissions has geolocation.')
    .optional(),
  permissions: z.array(permission).describe('Granted to every site.').optional(),
  ca: z
    .union([certificates, z.array(certificates)])
    .describe('Private authorities to trust as well as the usual ones, in PEM form.')
    .optional(),
  clientCertificates: z.array(clientCertificate).describe('Each is shown only to its origin.').optional(),
  ignoreHTTPSErrors: z.boolean().describe('Accept any certificate from any site. Prefer ca.').optional(),
  httpCredentials: z
    .strictObject({
      username: text,
      password: text,
      origin: textWhere(isWebAddress, 'must be an origin, such as https://portal.example')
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

/** Lists the settings that cannot be honoured together. */
export function* browserErrors(browser: z.infer<typeof browserFormat>): Generator<[setting: string, text: string]> {
  if (browser.use === undefined) return;
  for (const [setting, remedy] of Object.entries(localSettings))
    if (Object.hasOwn(browser, setting))
      yield [setting, `A remote browser cannot be given this setting. ${remedy}, or remove browser.use.`];
}

/** Lists the settings that are valid, and unlikely to do what their author wants. */
export function* browserWarnings(browser: z.infer<typeof browserFormat>): Generator<[setting: string, text: string]> {
  if (browser.httpCredentials && !browser.httpCredentials.origin)
    yield ['httpCredentials', 'Without origin, this password is sent to any host that asks for one. Add origin.'];
  if (browser.ignoreHTTPSErrors)
    yield [
      'ignoreHTTPSErrors',
      "Anyone on the network can now pose as any site. Put the site's authority in ca instead.",
    ];
  if (browser.geolocation && !browser.permissions?.includes('geolocation'))
    yield ['geolocation', 'Pages may not read this position. Add geolocation to permissions.'];
  if (Object.values(browser.extraHTTPHeaders ?? {}).some((value) => token.test(value)))
    yield [
      'extraHTTPHeaders',
      'This credential is sent to every site that a page loads anything from. To send it to one, use page.route.',
    ];
}
