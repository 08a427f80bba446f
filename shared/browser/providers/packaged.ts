import { within } from '../../core/async.ts';
import { ignore } from '../../core/errors.ts';
import { EgressProxy } from '../../network/proxy.ts';
import { needsRelay, TlsRelay } from '../../network/tls-relay.ts';
import { matchClientHints } from '../../playwright/host/client-hints.ts';
import { selfSignedCertificate, serverObject } from '../../playwright/host/server.ts';
import { isPackaged, launchChromium, type BrowserSettings } from './launch.ts';
import type { BrowserProvider, BrowserRequest, OpenBrowser } from './provider.ts';

/** The packaged Chromium, or an installed Chrome in its place, behind a proxy of its own. It ends with this process. */
export class PackagedProvider implements BrowserProvider {
  readonly #settings: BrowserSettings;

  constructor(settings: BrowserSettings) {
    this.#settings = settings;
  }

  async open({ options, egress, submits, scratch, resources, onFailure }: BrowserRequest): Promise<OpenBrowser> {
    const settings = this.#settings;
    const relay =
      egress.interceptor || needsRelay(egress.tls) ? new TlsRelay(selfSignedCertificate(), egress.tls) : undefined;
    const proxy = resources.use(await EgressProxy.start({ egress, submits, relay, onFailure }));
    // A full Chrome makes requests of its own, such as for updates. They are not the run's, so no interceptor sees them.
    const forChrome = { egress: { ...egress, interceptor: undefined }, submits, relay: undefined };
    const launchProxy = egress.interceptor
      ? resources.use(await EgressProxy.start({ ...forChrome, onFailure: ignore }))
      : proxy;
    const { userAgent } = options;
    const loan = relay || userAgent ? undefined : resources.use(await settings.borrow?.(settings));
    const browser =
      loan?.browser ??
      (await launchChromium(settings, scratch, {
        proxy: launchProxy.url,
        proxyCertificate: relay?.certificate,
        userAgent,
      }));
    // The browser is killed, because a clean shutdown can hang and its profile folder is discarded anyway.
    const { browserProcess } = serverObject(browser).options;
    const kill = (): Promise<void> => within(10_000, browserProcess.kill()).catch(ignore);
    if (!loan) resources.defer(kill);

    const ownProxy = (loan ?? egress.interceptor) && { proxy: { server: proxy.url, bypass: '<-loopback>' } };
    if (userAgent) matchClientHints(browser);
    const context = await browser.newContext({ ...options, ...ownProxy });
    if (loan) resources.defer(() => within(10_000, context.close()).catch(ignore));
    return { browser, context, isPackaged: isPackaged(settings), kill };
  }
}
