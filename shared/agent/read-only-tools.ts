// The model's tools that do not change the page.
import { z } from 'zod';
import type { AgentPage } from './agent-page.ts';
import { maskedScreenshot } from './page-capture.ts';
import type { SecretFilter } from './secret-filter.ts';
import { defineTool, type Tool } from './tool.ts';

const maxWaitSeconds = 30;

export function readOnlyTools(agentPage: AgentPage, secretFilter: SecretFilter): Tool[] {
  return [
    defineTool('screenshot', 'Shows a picture of the current tab, for what the snapshot leaves out.', {}, async () => ({
      text: 'The picture follows. Black boxes cover credentials. Until the page scrolls, you can point at anything in it by x and y.',
      action: { tool: 'screenshot' },
      png: await screenshot(agentPage, secretFilter),
    })),
    defineTool(
      'wait',
      'Waits until some text is visible, or else for some seconds.',
      { text: z.string().min(1).max(1000).optional(), seconds: z.number().min(0).max(maxWaitSeconds).optional() },
      async ({ text, seconds }) => {
        if (text === undefined) await agentPage.page.waitForTimeout((seconds ?? 1) * 1000);
        else
          await agentPage.page
            .getByText(secretFilter.toData(text))
            .filter({ visible: true })
            .first()
            .waitFor({ timeout: Math.max(seconds ?? 10, 0.1) * 1000 });
        return { text: 'Done.', action: { tool: 'wait', text: text ?? null, seconds: seconds ?? null } };
      },
    ),
  ];
}

/** For a page whose snapshot is too long for one turn. */
export function longPageTools(agentPage: AgentPage): Tool[] {
  return [
    defineTool(
      'search_page',
      'Finds text in all parts of a long snapshot. It gives each match with its row and its refs.',
      { text: z.string().trim().min(1).max(200) },
      async ({ text }) => ({
        text: agentPage.view.search(await agentPage.wholeText(), text),
        action: { tool: 'search_page', text },
      }),
    ),
    defineTool(
      'show_part',
      'Shows another part of a long snapshot, from the next turn on.',
      { part: z.int() },
      async ({ part }) => {
        agentPage.view.turnTo(part);
        return { text: 'Done.', action: { tool: 'show_part', part } };
      },
    ),
  ];
}

function screenshot(agentPage: AgentPage, secretFilter: SecretFilter): Promise<Buffer> {
  return maskedScreenshot(agentPage.page, secretFilter, async () => {
    const snapshot = await agentPage.look();
    if (agentPage.dialog) throw new Error('A dialog is open, so there is no picture.');
    return snapshot;
  });
}
