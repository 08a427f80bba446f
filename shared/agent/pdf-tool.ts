// The tool with which the model prints a page to a PDF file.
import { posix } from 'node:path';
import type { Page } from 'playwright-core';
import { z } from 'zod';
import { ignore } from '../core/errors.ts';
import type { AgentPage } from './agent-page.ts';
import type { PageTools } from './page-tools.ts';
import { ref } from './places.ts';
import type { SecretFilter } from './secret-filter.ts';
import type { Spot } from './spots.ts';
import { defineTool, type Tool } from './tool.ts';

/** Stores a file among the run's downloads, and returns its path. */
type Save = (name: string, pdf: Buffer) => Promise<string>;

const windowMs = 1500;

/** A print window closes itself as soon as it has asked to be printed. */
export const keepWindowsOpen = 'window.close = () => {};';

export function pdfTool(pageTools: PageTools, agentPage: AgentPage, filter: SecretFilter, save: Save): Tool {
  return defineTool(
    'save_pdf',
    "Prints the current tab to a PDF file in downloads/. A page's own Print button saves nothing: give its ref here, and the window that it opens is printed.",
    { name: z.string().min(1).max(200).describe('Such as receipt.pdf'), ref: ref.optional() },
    async ({ name: given, ref }) => {
      const name = `${given.replace(/^downloads\/|\.pdf$/gi, '')}.pdf`;
      const button = ref ? await pageTools.locate(ref) : undefined;
      return pageTools.perform({ tool: 'save_pdf', name, ...button?.target }, async ({ notes }) => {
        const window = button && (await printWindowOf(agentPage, button));
        const page = window ?? agentPage.page;
        if (!window) await dotCredentials(agentPage, filter);
        const path = await save(filter.toData(name), await page.pdf({ printBackground: true }));
        await window?.close();
        if (button && !window) notes.push('The button opened no window, so the tab itself was printed.');
        notes.push(`The file ${posix.basename(path)} was saved in downloads/.`);
      });
    },
  );
}

async function printWindowOf(agentPage: AgentPage, { element, aim }: Spot): Promise<Page | undefined> {
  const before = agentPage.tabs;
  const script = await agentPage.page.context().addInitScript(keepWindowsOpen);
  try {
    await element.click(aim);
    await agentPage.settle();
    const opened = (): Page | undefined => agentPage.tabs.find((tab) => !before.includes(tab));
    const window =
      opened() ?? (await agentPage.page.context().waitForEvent('page', { timeout: windowMs }).catch(ignore));
    await window?.waitForLoadState();
    await agentPage.settle();
    return window;
  } finally {
    await script.dispose();
  }
}

/** A PDF can break a field's text over lines, and a credential in it would no longer be recognized. */
async function dotCredentials(agentPage: AgentPage, filter: SecretFilter): Promise<void> {
  for (const { ref, text } of (await agentPage.look()).lines) {
    if (ref === undefined || !filter.containsSecret(text)) continue;
    await agentPage.element(ref).evaluate((element: HTMLElement) => {
      if (element.matches('input, textarea') || element.isContentEditable)
        element.style.setProperty('-webkit-text-security', 'disc', 'important');
    });
  }
}
