// The model's tools that do not change the page.
import { z } from 'zod';
import type { AgentPage } from './agent-page.ts';
import type { SecretFilter } from './secret-filter.ts';
import { defineTool, type Tool } from './tool.ts';

const maxWaitSeconds = 30;

export function readOnlyTools(agentPage: AgentPage, secretFilter: SecretFilter): Tool[] {
  return [
    defineTool('screenshot', 'Shows a picture of the current tab, for what the snapshot leaves out.', {}, async () => ({
      text: 'The picture follows. Black boxes cover credentials.',
      action: { tool: 'screenshot' },
      png: await maskedScreenshot(agentPage, secretFilter),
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

/** Blacks out each element that shows a credential. The page can change meanwhile, so it is checked again after. */
async function maskedScreenshot(agentPage: AgentPage, secretFilter: SecretFilter): Promise<Buffer> {
  const refsToCover = async (): Promise<Set<string | undefined>> => {
    const { lines } = await agentPage.refreshSnapshot();
    if (agentPage.dialog) throw new Error('A dialog is open, so there is no picture.');
    return new Set(lines.filter(({ text }) => secretFilter.containsSecret(text)).map(({ ref }) => ref));
  };
  const refs = await refsToCover();
  const mask = [...refs].map((ref) => (ref === undefined ? agentPage.page.locator('html') : agentPage.element(ref)));
  const png = await agentPage.page.screenshot({ mask, maskColor: 'black', scale: 'css' });
  if ((await refsToCover()).isSubsetOf(refs)) return png;
  throw new Error('The page changed while the picture was taken. Ask again.');
}
