// Playwright code as people and codegen write it. `SITE` stands for the site's address.

export const project = {
  'package.json': '{ "devDependencies": { "@playwright/test": "1" } }',
  'tsconfig.json': '{ "compilerOptions": { "paths": { "@pages/*": ["./pages/*"] } } } // aliases',
  'playwright.config.ts': `import { defineConfig } from '@playwright/test';
export default defineConfig({ use: { baseURL: 'SITE', trace: 'on' }, webServer: { command: 'npm start' } });`,
  'data/note.txt': 'Grüße',
  'pages/base.ts': `import 'dotenv/config';
export const user = process.env.CLERK ?? 'ada';
`,
  'pages/sign-in.ts': `import type { Page } from 'playwright';
import { user } from './base';

export class SignIn {
  constructor(private readonly page: Page) {}

  async enter() {
    await this.page.goto('/');
    await this.page.getByLabel('User').fill(user);
    await this.page.getByLabel('Password').fill(process.env.PORTAL_PASSWORD!);
    await this.page.getByRole('button', { name: 'Sign in' }).click();
  }
}
`,
  'tests/claims.spec.ts': `\uFEFFimport { test, expect, type Page } from '@playwright/test';
import path from 'node:path';
import { SignIn } from '@pages/sign-in';

interface Claim {
  text: string;
}

const claim: Claim = {
  text: \`Zoë
  second line\`,
};

/** Sends the form. */
async function send(page: Page) {
  await page.getByRole('button', { name: 'Send' }).click();
}

test.use({ locale: 'de-DE', storageState: 'auth.json' });

test.describe('Claims', () => {
  let signIn: SignIn;

  test.beforeEach(async ({ page }) => {
    signIn = new SignIn(page);
    await signIn.enter();
  });

  test('files a claim', { tag: '@slow' }, async ({ page }, testInfo) => {
    test.slow();
    await test.step('Fill in', async () => {
      // The id comes from outside.
      await page.getByLabel('Id').fill(process.env.CLAIM_ID!); // required
      await page.getByLabel('Text').fill(claim.text);

      await page.getByLabel('File').setInputFiles(path.join(__dirname, '../data/note.txt'));
      await expect(page).toHaveScreenshot();
    });
    await test.step('Send', () => send(page));
    const receipt = await test.step('Read', () => page.locator('p').innerText());
    await test.step('Confirm', async () => {
      await page.goto(\`/confirm?receipt=\${receipt}\`);
      await page.screenshot({ path: 'shots/' + receipt + '.png' });
      await testInfo.attach('receipt', { body: receipt });
    });
  });

  test.skip('is broken', async () => console.log(process.env.UNUSED));

  test('asks first', async ({ page, context }) => {
    page.on('dialog', (dialog) => dialog.accept());
    await test.step('Withdraw', () => page.getByText('Withdraw').click());
    await test.step('Check', async () => {
      await page.waitForURL(/withdraw$/);
      expect(await context.cookies()).toHaveLength(1);
    });
  });
});
`.replaceAll('\n', '\r\n'),
};

const recorded = `await page.goto('SITE/');
await page.getByLabel('User').fill('ada');
await page.getByLabel('Password').fill('hunter22');
await page.getByRole('button', { name: 'Sign in' }).click();
await page.waitForURL(/home/);`;
const inset = recorded.replace(/^/gm, '  ');

/** Each signs in once. */
export const signIns = {
  'the test runner': {
    'a.spec.js': `import { test, expect, devices } from '@playwright/test';\n\ntest.use({\n  ...devices['Desktop Chrome'],\n});\n\ntest('test', async ({ page }) => {\n${inset}\n  await expect(page.getByLabel('Id')).toBeVisible();\n});`,
  },
  'the library': {
    'a.js': `const { chromium } = require('playwright');

(async () => {
  const browser = await chromium.launch({
    headless: false
  });
  const context = await browser.newContext({ locale: 'de-DE' });
  const page = await context.newPage();
${inset}
  const page1 = await context.newPage();
  await page1.close();
  await page.close();

  // ---------------------
  await context.storageState({ path: 'auth.json' });
  await context.close();
  await browser.close();
})();`,
  },
  'a module': {
    'a.mjs': `import { firefox } from 'playwright';\nconst { CLERK = 'ada' } = process.env;\nconst browser = await firefox.launch();\nconst page = await browser.newPage();\ntry {\n${inset.replace("'ada'", 'CLERK')}\n} finally {\n  await browser.close();\n}`,
  },
  'bare lines': { 'a.js': `${recorded}\nawait expect(page).toHaveURL(/home/);` },
  fixtures: {
    'a.spec.js': `const { test, expect } = require('./fixtures');\ntest('is in', async ({ home: at, page }) => {\n  await expect(page).toHaveURL(at);\n});`,
    'fixtures.js': `const base = require('@playwright/test');\nexports.test = base.test.extend({\n  home: async ({ page }, use) => {\n${inset}\n  await use(page.url());\n  },\n});\nexports.expect = base.expect;`,
  },
  'a shared page': {
    'a.spec.ts': `import { test, type Page } from '@playwright/test';\nlet page: Page;\nconst isHome = () => page.waitForURL(/home/);\ntest.beforeAll(async ({ browser }) => {\n  page = await browser.newPage();\n});\ntest.afterAll(async () => {\n  await page.close();\n});\ntest('one', async () => {\n${inset}\n});\ntest('two', async () => {\n  await isHome();\n});`,
  },
};
