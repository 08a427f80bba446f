// Gives each test file a Chromium that shares no folder with it. `workflowFiles` then has every workflow use that.
import { afterAll } from 'vitest';
import { startRemoteChromium } from '../support/remote-chromium.ts';

const chromium = await startRemoteChromium({ ownDisk: true });
process.env.STEPWRIGHT_BROWSER_SOAK = chromium.url;
afterAll(chromium.stop);
