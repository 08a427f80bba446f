const fs = require('node:fs');

/** @type {import('stepwright').PageScript<{ portal: string, month: string, item: string }>} */
module.exports = async ({ page, args: { portal, month, item: account } }) => {
  await page.goto(portal);
  await page.getByLabel('Kundennummer').fill(account);
  await page.getByLabel('Passwort').fill('##PASSWORD##');
  await page.getByRole('button', { name: 'Anmelden' }).click();

  const newDevice = page.getByRole('heading', { name: 'Neues Gerät' });
  const alert = page.getByRole('alert');
  await page.getByRole('heading', { name: 'Rechnungen' }).or(newDevice).or(alert).waitFor();
  if (await alert.isVisible()) throw new Error(await alert.innerText());
  const wasTrusted = !(await newDevice.isVisible());
  if (!wasTrusted) await page.getByRole('button', { name: 'Diesem Gerät vertrauen' }).click();

  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: month }).click(),
  ]);
  // The vendor gives every account's file the same name.
  const file = `downloads/${account}.pdf`;
  fs.renameSync(await download.path(), file);
  await page.getByRole('link', { name: 'Abmelden' }).click();
  return { output: { file, wasTrusted } };
};
