// Opens a browser with the flow's settings, and reports what happens in it as the flow's files and events.
import type { BrowserProvider } from '../../browser/providers/provider.ts';
import { RemoteProvider, type RemoteContext } from '../../browser/providers/remote/provider.ts';
import type { StorageState } from '../../browser/session/checkpoint.ts';
import { LiveBrowser } from '../../browser/session/live-browser.ts';
import type { Tabs } from '../../browser/session/tabs.ts';
import { contextOptionsOf, egressOf, type BrowserOwner } from './browser-options.ts';

export interface Opening {
  /** What a new context starts with, or else the tabs that a remote one has. */
  storageState?: StorageState;
  tabs?: Tabs;
  warn: (text: string, node?: string) => void;
}

export function openBrowser(flow: BrowserOwner, provider: BrowserProvider, opening: Opening): Promise<LiveBrowser> {
  const [{ services, files, secrets, events, lease }, { storageState, tabs, warn }] = [flow, opening];
  return LiveBrowser.open({
    provider,
    tabs,
    trace: services.browser.trace,
    egress: egressOf(flow),
    options: { ...contextOptionsOf(flow), storageState },
    dateOffsetMs: flow.harness?.simulation?.dateOffsetMs,
    saveDownload: async (name, content) => {
      const path = await files.addDownload(secrets.mask(name), content);
      events.emit({ type: 'browser.download', node: lease.flow.node, path });
      return path;
    },
    onBlocked: ({ target, error }) =>
      events.emit({ type: 'browser.refused', node: lease.flow.node, target, text: error.message }),
    onMissingGlyphs: (characters) => warnOfFonts(flow, characters, warn),
    warn: (text) => warn(text, lease.flow.node),
  });
}

/** The browser owns the connection from here on, and it is closed if the browser does not open. */
export async function openRemote(flow: BrowserOwner, remote: RemoteContext, opening: Opening): Promise<LiveBrowser> {
  await using unused = new AsyncDisposableStack();
  unused.use(remote.connection);
  const provider = new RemoteProvider({ ...remote, tabIds: opening.tabs?.all.map(({ id }) => id) });
  const live = await openBrowser(flow, provider, opening);
  unused.move();
  return live;
}

/** All of a run's browsers have the same fonts, so only the first to find one missing says so. */
async function warnOfFonts({ lease }: BrowserOwner, characters: string, warn: Opening['warn']): Promise<void> {
  const isFirst = await lease.store.updateRun({ set: { hasWarnedOfFonts: true } }, [
    { field: 'hasWarnedOfFonts', exists: false },
  ]);
  if (!isFirst) return;
  const remedy = `Put a font that has them, such as one of Noto's, in a folder, and name it in STEPWRIGHT_FONTS, or in a stack's fonts. An installed Chrome or a remote browser uses its system's fonts.`;
  warn(
    `No font can draw some of the page's text, such as ${characters}. Scripts can read it, but pictures and PDFs lack it. ${remedy}`,
  );
}
