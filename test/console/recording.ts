// A person who records a job in the console. They see only pictures, so the test finds each place on a copy of the page.
import { expect, onTestFinished } from 'vitest';
import { operatorAt } from './operator.ts';
import { openConsole } from './page.ts';

/** Waits for the link that a started `record` prints. */
export async function linkOf({ output, child }) {
  await expect.poll(() => child.exitCode !== null || /http:\S+key=[\w-]+/.test(output.stdout)).toBe(true);
  expect(child.exitCode, output.stderr).toBe(null);
  return /http:\S+key=[\w-]+/.exec(output.stdout)[0];
}

export async function recorderAt(browser, link) {
  const opened = await openConsole(browser, link, { viewport: { width: 1366, height: 768 } });
  const copy = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  onTestFinished(() => Promise.all([opened.page.close(), copy.close()]));
  const { page, button } = opened;
  const operator = operatorAt(page);
  const click = async (element) => {
    const { x, y, width, height } = await element.boundingBox();
    await page.locator('.surface').waitFor();
    await operator.click({ x: x + Math.min(width / 2, 25), y: y + height / 2 });
  };
  return {
    ...opened,
    ...operator,
    copy,
    click,
    clickAt: operator.click,
    step: (label) => page.getByRole('listitem', { name: label }).last(),
    async fill(field, text) {
      await click(field);
      await page.keyboard.insertText(text);
    },
    async point(tool, element) {
      await button(tool).click();
      await click(element);
    },
    /** Waits until the page has an address that matches, and returns it. */
    async reaches(pattern) {
      const address = () => page.getByLabel("The page's address").inputValue();
      await expect.poll(address, { interval: 100 }).toMatch(pattern);
      return address();
    },
  };
}
