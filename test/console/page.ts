// Drives the console in a real browser.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { Client } from 'stepwright/client';
import { openHome } from '../../shared/runtime/local/home.ts';
import { launchQuickChromium } from '../support/chromium.ts';

const axeSource = fs.readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

export async function startBrowser() {
  const scratch = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'sw-test-'));
  const home = await openHome({ ...process.env, STEPWRIGHT_HOME: scratch.path });
  const browser = await launchQuickChromium(home.browser, scratch.path);
  const close = async () => {
    await browser.close();
    home[Symbol.dispose]();
    scratch.remove();
  };
  return { browser, close };
}

/** `complaints` gets each error of the page, each breach of its policy, and each dialog that it opens. */
export async function openConsole(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 }, ...options });
  page.setDefaultTimeout(100_000);
  const complaints = [];
  page.on('pageerror', ({ message }) => complaints.push(message));
  page.on('console', (line) => line.text().includes('Content Security Policy') && complaints.push(line.text()));
  page.on('dialog', (dialog) => complaints.push(dialog.message()) && dialog.dismiss());
  const response = await page.goto(url);
  const button = (name) => page.getByRole('button', { name, exact: true });
  return {
    page,
    complaints,
    response,
    button,
    link: (name) => page.getByRole('link', { name }),
    sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    async signIn(key) {
      await page.getByLabel('API key').fill(key);
      await page.keyboard.press('Enter');
    },
  };
}

/** What axe finds that is serious, in both themes, and whether the page is wider than a phone. */
export async function barriersOn(page) {
  const found = [];
  const viewport = page.viewportSize();
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axeSource);
  for (const [colorScheme, width] of [
    ['dark', 360],
    ['light', viewport.width],
  ]) {
    await Promise.all([
      page.emulateMedia({ colorScheme, reducedMotion: 'reduce' }),
      page.setViewportSize({ ...viewport, width }),
    ]);
    const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"] })');
    const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
    found.push(
      ...serious.map(
        ({ id, nodes }) => `${colorScheme} ${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`,
      ),
    );
    if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth))
      found.push(`It is wider than ${width} pixels.`);
  }
  return found;
}

/** Runs the built `serve` on a folder of workflows. */
export async function startServing(folder, environment, port = 0) {
  const env = { ...process.env, STEPWRIGHT_API_KEY: 'the-key', ...environment };
  const child = spawn(
    process.execPath,
    ['dist/cli.js', 'serve', folder, '--port', String(port), '--allow-host', '127.0.0.1', '--json'],
    { env, stdio: ['ignore', 'pipe', 'ignore'] },
  );
  const printed = String((await once(child.stdout, 'data'))[0]);
  const { url } = JSON.parse(printed);
  if (!url) throw new Error(`serve did not start: ${printed}`);
  const exited = once(child, 'exit');
  return {
    url,
    key: env.STEPWRIGHT_API_KEY,
    client: new Client({ url, key: env.STEPWRIGHT_API_KEY }),
    stop: () => (child.kill('SIGTERM'), exited),
  };
}
