// Playwright gives a file input the paths of files on our disk. A remote browser cannot read those, so it is sent their bytes.
import { createReadStream } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { MB } from '../../../core/limits.ts';
import { mimeTypeOf } from '../../../playwright/host/server.ts';
import type { CdpConnection } from './connection.ts';

interface Upload {
  name: string;
  /** Set for a file of a folder. It begins with the folder's name. */
  relativePath: string | undefined;
  type: string;
  lastModified: number;
}

interface Transfer {
  input: HTMLInputElement;
  parts: Blob[][];
}

/** Does the work of `DOM.setFileInputFiles`. */
export async function setInputFiles(
  connection: CdpConnection,
  sessionId: string | undefined,
  { objectId, files }: { objectId: string; files: string[] },
): Promise<void> {
  type Handle = { objectId: string };
  const call = <Result>(method: string, params: object): Promise<Result> => connection.call(method, params, sessionId);
  const objectGroup = `upload ${objectId}`;
  async function callOn(target: Handle, work: (...args: never[]) => unknown, ...values: unknown[]): Promise<Handle> {
    const { result, exceptionDetails } = await call<{ result: Handle; exceptionDetails?: object }>(
      'Runtime.callFunctionOn',
      {
        objectId: target.objectId,
        functionDeclaration: String(work),
        arguments: values.map((value) => ({ value })),
        objectGroup,
      },
    );
    if (exceptionDetails) throw new Error('The page did not take the files.');
    return result;
  }

  // Playwright's handle is of a world of its own, and the page must see the files' paths.
  const { node } = await call<{ node: { backendNodeId: number } }>('DOM.describeNode', { objectId });
  const { object } = await call<{ object: Handle }>('DOM.resolveNode', {
    backendNodeId: node.backendNodeId,
    objectGroup,
  });
  try {
    const transfer = await callOn(object, begin);
    const uploads = (await Promise.all(files.map(uploadsAt))).flat();
    for (const [index, [file]] of uploads.entries())
      for await (const chunk of createReadStream(file, { highWaterMark: MB }))
        await callOn(transfer, append, index, (chunk as Buffer).toString('base64'));
    await callOn(
      transfer,
      finish,
      uploads.map(([, upload]) => upload),
    );
  } finally {
    await call('Runtime.releaseObjectGroup', { objectGroup });
  }
}

async function uploadsAt(given: string): Promise<[file: string, upload: Upload][]> {
  const isFolder = (await fs.stat(given)).isDirectory();
  const entries = isFolder ? await fs.readdir(given, { recursive: true, withFileTypes: true }) : [];
  const inFolder = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => path.join(parentPath, name));
  return Promise.all(
    (isFolder ? inFolder : [given]).map(async (file) => {
      const relativePath = isFolder ? path.relative(path.dirname(given), file).replaceAll(path.sep, '/') : undefined;
      const { mtimeMs: lastModified } = await fs.stat(file);
      return [file, { name: path.basename(file), relativePath, type: mimeTypeOf(file), lastModified }];
    }),
  );
}

// These three run in the page.
function begin(this: HTMLInputElement): Transfer {
  return { input: this, parts: [] };
}

function append(this: Transfer, index: number, base64: string): void {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  (this.parts[index] ??= []).push(new Blob([bytes]));
}

function finish(this: Transfer, uploads: Upload[]): void {
  const list = new DataTransfer();
  uploads.forEach(({ name, relativePath, type, lastModified }, index) => {
    // A form sends a folder's file under its path, and no script can give a file a real one.
    const file = new File(this.parts[index] ?? [], relativePath ?? name, { type, lastModified });
    if (relativePath)
      Object.defineProperties(file, { name: { value: name }, webkitRelativePath: { value: relativePath } });
    list.items.add(file);
  });
  this.input.files = list.files;
  this.input.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  this.input.dispatchEvent(new Event('change', { bubbles: true }));
}
