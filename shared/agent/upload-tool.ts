// The tool with which the model gives files to a page: to a field, to a file chooser, or by dropping them.
import type { FileChooser, Locator } from 'playwright-core';
import { z } from 'zod';
import { within } from '../core/async.ts';
import { ignore } from '../core/errors.ts';
import type { RunFiles } from '../system/files/run-files.ts';
import { payloadsOf } from './file-tools.ts';
import type { PageTools } from './page-tools.ts';
import { place } from './places.ts';
import { isButton } from './spots.ts';
import { defineTool, type Tool } from './tool.ts';

const [buttonMs, zoneMs] = [10_000, 1500];

export function uploadTool(files: RunFiles, pageTools: PageTools): Tool {
  return defineTool(
    'upload',
    "Gives the run's files to a file field, to a button that asks for files, or to a drop zone.",
    {
      ...place,
      paths: z
        .array(z.string().max(1000).describe('From the working directory, such as uploads/claims.csv'))
        .min(1)
        .max(20),
      drop: z.boolean().describe('Drops the files without clicking first').optional(),
    },
    async ({ paths, drop = false, ...where }) => {
      const payloads = await payloadsOf(files, paths);
      const spot = await pageTools.locate(where);
      const { element, aim, target } = spot;
      const isAField = (await element.getAttribute('type')) === 'file';
      return pageTools.perform({ tool: 'upload', paths, isAField, ...target }, async (report) => {
        if (isAField) return element.setInputFiles(payloads);
        // A click comes first, because many pages accept a drop anywhere and do nothing with it.
        if (!drop) {
          const mustAsk = await isButton(spot);
          const chooser = await chooserAfterClick(element, () => element.click(aim), mustAsk ? buttonMs : zoneMs);
          if (chooser) return chooser.setFiles(payloads);
          if (mustAsk)
            throw new Error('The button was clicked, and asked for no file. If it is a drop zone, set drop.');
        }
        report.action = { tool: 'drop', paths, ...target };
        await element.drop({ files: payloads }, { position: aim?.position });
        report.notes.push('The files were dropped on it. Check that the page has taken them.');
      });
    },
  );
}

async function chooserAfterClick(
  element: Locator,
  click: () => Promise<void>,
  ms: number,
): Promise<FileChooser | undefined> {
  const page = element.page();
  const opened = Promise.withResolvers<FileChooser>();
  page.on('filechooser', opened.resolve);
  try {
    await click();
    return await within(ms, opened.promise).catch(ignore);
  } finally {
    page.off('filechooser', opened.resolve);
  }
}
