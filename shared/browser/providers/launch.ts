import { createHash, X509Certificate } from 'node:crypto';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import type { Browser, LaunchOptions } from 'playwright-core';
import { asError, StepwrightError } from '../../core/errors.ts';
import { escapes } from '../../credentials/escapes.ts';
import { setPreferences } from '../../playwright/host/preferences.ts';
import { playwright } from '../../playwright/host/server.ts';
import { unpackChromium } from './unpack.ts';

export interface BrowserSettings {
  /** Where the packaged Chromium is unpacked. */
  cache: string;
  /** A Chrome or Chromium to use in place of the packaged one. */
  executable?: string | undefined;
  /** A folder of extra fonts for the packaged Chromium. */
  fonts?: string | undefined;
  headed?: boolean | undefined;
  trace?: boolean | undefined;
  /** Lends a running Chromium that has no context, in place of a launch. Tests use it to save time. */
  borrow?: ((settings: BrowserSettings) => Promise<{ browser: Browser } & Disposable>) | undefined;
}

// Playwright already disables background networking. The flags of @sparticuz/chromium would disable web security.
const flags = [
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--disable-quic',
  '--disable-domain-reliability',
  '--no-pings',
];
const packagedFlags = [
  '--no-zygote',
  '--in-process-gpu',
  '--use-gl=angle',
  '--use-angle=swiftshader',
  // The GPU is emulated, so it draws pages at a far higher cost than plain software does. WebGL still uses it.
  '--disable-gpu-compositing',
];

// A new tab's first request leaves before the tab can be given client hints, and would say "HeadlessChrome".
// This flag replaces Playwright's own, so it repeats that one's features.
const blankHintsFlag = '--enable-features=CDPScreenshotNewSurface,SkipListAccountsWithoutGaiaCookies,UACHOverrideBlank';
// The packaged Chromium has no PDF viewer, and downloads a PDF. A full Chrome must do the same.
const preferences = { plugins: { always_open_pdf_externally: true } };

// By default Playwright passes Chromium the whole environment, including secrets.
const neededVariables = /^(TZ|PATH|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|SystemRoot|LOCALAPPDATA)$/i;

/** `scratch` is a temporary folder that only this browser uses. */
export async function launchOptions(settings: BrowserSettings, scratch: string): Promise<LaunchOptions> {
  setPreferences(preferences);
  const inherited = Object.entries(process.env).filter(([name]) => neededVariables.test(name));
  const { env, args = [], ...program } = await chooseExecutable(settings, scratch);
  return {
    ...program,
    args: [...flags, ...args],
    env: {
      ...Object.fromEntries(inherited),
      HOME: scratch,
      TMPDIR: os.tmpdir(),
      TEMP: os.tmpdir(),
      LANG: 'C.UTF-8',
      ...env,
    },
    headless: !settings.headed,
    artifactsDir: path.join(scratch, 'artifacts'),
  };
}

/** What one flow needs of its Chromium, and a context cannot be given. */
export interface FlowLaunch {
  /** Every connection uses it, even one to a loopback address. */
  proxy?: string;
  /** The browser accepts the proxy's certificate for any site. */
  proxyCertificate?: string | undefined;
  userAgent?: string | undefined;
}

export async function launchChromium(
  settings: BrowserSettings,
  scratch: string,
  { proxy, proxyCertificate, userAgent }: FlowLaunch = {},
): Promise<Browser> {
  const options = await launchOptions(settings, scratch);
  if (proxyCertificate) options.args?.push(`--ignore-certificate-errors-spki-list=${keyHash(proxyCertificate)}`);
  if (userAgent) options.args?.push(`--user-agent=${userAgent}`, blankHintsFlag);
  try {
    return await playwright().chromium.launch({
      ...options,
      proxy: proxy === undefined ? undefined : { server: proxy, bypass: '<-loopback>' },
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
  } catch (cause) {
    const reason = asError(cause).message.replace('browserType.launch: ', '').split('\n')[0];
    const needs = settings.headed ? 'A headed run needs a display and an installed Chrome' : 'Install Chrome';
    const message = `The browser did not start: ${reason}. ${needs}, or set STEPWRIGHT_CHROMIUM to the path of a Chrome or Chromium.`;
    throw new StepwrightError('BrowserLaunchError', message, { cause });
  }
}

function keyHash(certificate: string): string {
  const key = new X509Certificate(certificate).publicKey.export({ type: 'spki', format: 'der' });
  return createHash('sha256').update(key).digest('base64');
}

export function isPackaged({ executable, headed }: BrowserSettings): boolean {
  return !executable && !headed && process.platform === 'linux' && process.arch === 'x64';
}

async function chooseExecutable(settings: BrowserSettings, scratch: string): Promise<LaunchOptions> {
  const { cache, executable, fonts } = settings;
  if (!isPackaged(settings)) return executable ? { executablePath: executable } : { channel: 'chrome' };

  const folder = await unpackChromium(cache);
  const fontFolders = [path.join(folder, 'fonts'), ...(fonts ? [path.resolve(fonts)] : [])];
  const element = (name: string, text: string): string => `<${name}>${escapes.markup(text)}</${name}>`;
  const elements = [
    ...fontFolders.map((dir) => element('dir', dir)),
    element('cachedir', path.join(cache, 'fontconfig')),
  ];
  await fs.writeFile(path.join(scratch, 'fonts.conf'), `<fontconfig>${elements.join('')}</fontconfig>`);
  return {
    executablePath: path.join(folder, 'chromium'),
    args: packagedFlags,
    env: { LD_LIBRARY_PATH: path.join(folder, 'lib'), FONTCONFIG_PATH: scratch },
  };
}
