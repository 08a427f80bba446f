// Chromium processes that one test after another borrows, each time with a new context.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { launchOptions } from '../../shared/browser/providers/launch.ts';
import { playwright, serverObject } from '../../shared/playwright/host/server.ts';

let resources = new AsyncDisposableStack();
let idle = [];

/** Lends a Chromium to one flow at a time. Only the flow's context has a way out, through the flow's own proxy. */
export async function borrowChromium(settings) {
  // A test may have killed them.
  idle = idle.filter((browser) => browser.isConnected());
  const browser = idle.pop() ?? (await launchForThisFile(settings, { server: await deadEnd(), bypass: '<-loopback>' }));
  const giveBack = () => void (browser.isConnected() && browser.contexts().length === 0 && idle.push(browser));
  return { browser, [Symbol.dispose]: giveBack };
}

/** A Chromium whose pages are cheaper than the product's: it has a zygote, and draws with no emulated GPU or WebGL. */
export async function launchQuickChromium(settings, scratch, proxy = undefined) {
  const options = await launchOptions(settings, scratch);
  const kept = options.args.filter((flag) => !/^--(no-zygote|use-gl|use-angle)/.test(flag));
  const args = [...kept, '--disable-gpu', '--disable-software-rasterizer'];
  return playwright().chromium.launch({ ...options, args, proxy });
}

/** A Chromium that lives until the test file ends. */
export async function launchForThisFile(settings, proxy = undefined) {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'sw-test-'));
  resources.defer(() => fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
  const browser = await launchQuickChromium(settings, scratch, proxy);
  const { browserProcess } = serverObject(browser).options;
  resources.defer(() => browserProcess.kill());
  return browser;
}

export async function closeChromiums() {
  await using _ofThisFile = resources;
  // The next file in this worker starts with none.
  [idle, resources] = [[], new AsyncDisposableStack()];
}

async function deadEnd() {
  const server = net.createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  resources.defer(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}
