// What workflows/file-claims does, with no sandbox, no record and no recovery.
const fs = require('node:fs');
const { chromium } = require('playwright-core');

async function main({ launch, portal, account, claims, out }) {
  const browser = await chromium.launch(launch);
  const page = await browser.newPage();
  const press = (name) => page.getByRole('button', { name }).click();

  await page.goto(portal);
  if (await page.getByLabel('Password').isVisible()) {
    await page.getByLabel('User name').fill(account.username);
    await page.getByLabel('Password').fill(account.password);
    await press('Sign in');
  }
  await page.waitForSelector('#dashboard, #sign-in-error');
  if (await page.isVisible('#sign-in-error')) throw new Error('The portal refused the password.');

  const results = ['id,member,date,amount,status,reason,reference'];
  for (const { id, member, date, amount } of claims) {
    await page.goto(`${portal}/claims/new`);
    await page.getByLabel('Claim number').fill(id);
    await page.getByLabel('Member id').fill(member);
    await press('Continue');
    await page.getByLabel('Date of service').fill(date);
    await page.getByLabel('Amount').fill(amount.toFixed(2));
    await press('Continue');
    await page.getByRole('heading', { name: 'New claim: review' }).waitFor();
    await page.getByLabel('This claim is correct').check();
    await page.getByRole('button', { name: 'Submit claim' }).waitFor();
    await press('Submit claim');
    await page.waitForSelector('#reference, #rejection');
    const isRejected = await page.isVisible('#rejection');
    const answer = await page.innerText(isRejected ? '#rejection' : '#reference');
    results.push([id, member, date, amount, isRejected ? `rejected,${answer},` : `done,,${answer}`].join());
    if (isRejected) continue;
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('link', { name: 'Download the receipt' }).click(),
    ]);
    await download.saveAs(`${out}/${download.suggestedFilename()}`);
  }
  fs.writeFileSync(`${out}/results.csv`, results.join('\r\n'));
  // Playwright then kills the browser and removes its profile, as Stepwright does. Closing it would be slower.
  process.exit();
}

void main(JSON.parse(process.argv[2]));
