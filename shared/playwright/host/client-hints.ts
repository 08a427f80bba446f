// Playwright sets a user agent's platform in the client hints, but leaves the brands, which say "HeadlessChrome".
import type { Browser } from 'playwright-core';
import { serverObject } from './server.ts';

interface Override {
  userAgent?: string;
  platform?: string | undefined;
  userAgentMetadata?: { platform: string } | undefined;
}

interface Session {
  send: (method: string, params?: Override) => Promise<unknown>;
}

const navigatorPlatforms: Partial<Record<string, string>> = {
  Windows: 'Win32',
  macOS: 'MacIntel',
  Linux: 'Linux x86_64',
  Android: 'Linux armv81',
  iOS: 'iPhone',
};
/** It is among the hints that are given here. Chromium spells its own in another way for each version. */
export const ownBrand = 'Not_A Brand';
const patchedPrototypes = new WeakSet<object>();

/** From now on, the client hints of every page and worker agree with the user agent that it is given. */
export function matchClientHints(browser: Browser): void {
  const prototype = Object.getPrototypeOf(serverObject(browser)._session) as Session;
  if (patchedPrototypes.has(prototype)) return;
  const { send } = prototype;
  if (typeof send !== 'function') throw new Error('Playwright has changed how it talks to Chromium.');
  patchedPrototypes.add(prototype);
  prototype.send = function (method, params) {
    return send.call(this, method, method === 'Emulation.setUserAgentOverride' && params ? withHints(params) : params);
  };
}

function withHints(override: Override): Override {
  const { userAgent, userAgentMetadata: given } = override;
  if (!userAgent || !given) return override;
  const platform = navigatorPlatforms[given.platform];
  const chrome = /Chrome\/([\d.]+)/.exec(userAgent)?.[1];
  // Firefox and Safari send no hints.
  if (!chrome) return { ...override, platform, userAgentMetadata: undefined };
  const edge = /Edg\/([\d.]+)/.exec(userAgent)?.[1];
  const fullVersionList = [
    { brand: 'Chromium', version: chrome },
    edge ? { brand: 'Microsoft Edge', version: edge } : { brand: 'Google Chrome', version: chrome },
    { brand: ownBrand, version: '99.0.0.0' },
  ];
  const brands = fullVersionList.map(({ brand, version }) => ({ brand, version: version.replace(/\..*/, '') }));
  const hints = { brands, fullVersionList, fullVersion: edge ?? chrome, mobile: userAgent.includes('Mobile') };
  return { ...override, platform, userAgentMetadata: { ...given, ...hints } };
}
