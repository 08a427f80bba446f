// Reads and writes the folders in a workflow's tests/.
import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { asError, InputError } from '../../core/errors.ts';
import { shortHash } from '../../core/hash.ts';
import { KB } from '../../core/limits.ts';
import { decodeText } from '../../core/text.ts';
import { Outcome, Setup, StoredTraffic, type SavedTest } from './format.ts';

const longestInlineBody = 4 * KB;

export function testFolderOf(workflowFolder: string, name: string): string {
  return path.join(workflowFolder, 'tests', name);
}

/** tests/ may hold other things too, such as a test runner's files. */
export function testNamesIn(workflowFolder: string): string[] {
  return filesIn(path.join(workflowFolder, 'tests')).filter((name) => isTest(testFolderOf(workflowFolder, name)));
}

/** Call this before the run starts, so that a bad name does not waste the run. */
export function prepareTestFolder(workflowFolder: string, name: string): string {
  if (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,63}$/u.test(name))
    throw new InputError(`"${name}" cannot be a test's name. Use up to 64 letters, digits, "-" and "_".`);
  const folder = testFolderOf(workflowFolder, name);
  try {
    fs.mkdirSync(path.dirname(folder), { recursive: true });
    fs.accessSync(path.dirname(folder), fs.constants.W_OK);
  } catch (cause) {
    throw new InputError(`Cannot write to ${path.dirname(folder)}: ${asError(cause).message}`, { cause });
  }
  if (fs.existsSync(folder) && !isTest(folder))
    throw new InputError(`${folder} exists, and is not a saved test. Choose another name.`);
  return folder;
}

export function readTest(folder: string): SavedTest {
  try {
    const { unreachable, exchanges } = readJsonFile(folder, 'traffic.json', StoredTraffic);
    const read = (...names: string[]): Buffer => fs.readFileSync(path.join(folder, ...names));
    return {
      setup: readJsonFile(folder, 'test.json', Setup),
      expected: readJsonFile(folder, 'expected.json', Outcome),
      unreachable,
      exchanges: exchanges.map(({ reply, ...exchange }) => {
        if (!reply) return exchange;
        const { status, headers, text = '', file } = reply;
        return { ...exchange, reply: { status, headers, body: file ? read('bodies', file) : Buffer.from(text) } };
      }),
      uploads: new Map(filesIn(path.join(folder, 'uploads')).map((name) => [name, read('uploads', name)])),
    };
  } catch (cause) {
    const message = `Cannot read the test in ${folder}. ${asError(cause).message}\nCorrect it, or save the test again.`;
    throw new InputError(message, { cause });
  }
}

/** What a person has added to a test outlives a new recording of it. */
export function ignoredIn(folder: string): string[] {
  try {
    return readJsonFile(folder, 'test.json', Setup.pick({ ignore: true })).ignore;
  } catch {
    return [];
  }
}

export function writeTest(folder: string, { setup, expected, unreachable, exchanges, uploads }: SavedTest): void {
  // The old test stays whole until the new one is.
  using draft = fs.mkdtempDisposableSync(path.join(path.dirname(folder), '.saving-'));
  const next = path.join(draft.path, 'next');
  const write = (name: string, content: string | Buffer): void => {
    fs.mkdirSync(path.dirname(path.join(next, name)), { recursive: true });
    fs.writeFileSync(path.join(next, name), content);
  };
  const stored = exchanges.map(({ reply, ...exchange }) => {
    if (!reply) return exchange;
    const { body, ...head } = reply;
    if (body.length <= longestInlineBody && isUtf8(body))
      return { ...exchange, reply: { ...head, text: String(body) } };
    const file = shortHash(body, 16);
    write(`bodies/${file}`, body);
    return { ...exchange, reply: { ...head, file } };
  });
  for (const [name, content] of uploads) write(`uploads/${name}`, content);
  write('.gitattributes', '# A changed line ending would change what is submitted.\n* -text\n');
  write('test.json', asJson(setup));
  write('traffic.json', asJson({ unreachable, exchanges: stored }));
  writeExpected(next, expected);
  if (fs.existsSync(folder)) fs.renameSync(folder, path.join(draft.path, 'last'));
  fs.renameSync(next, folder);
}

export function writeExpected(folder: string, expected: Outcome): void {
  fs.writeFileSync(path.join(folder, 'expected.json'), asJson(expected));
}

function isTest(folder: string): boolean {
  return ['test.json', 'expected.json', 'traffic.json'].some((name) => fs.existsSync(path.join(folder, name)));
}

function filesIn(folder: string): string[] {
  return fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? fs.readdirSync(folder).sort() : [];
}

function asJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

function readJsonFile<T>(folder: string, name: string, schema: z.ZodType<T>): T {
  try {
    return schema.parse(JSON.parse(decodeText(fs.readFileSync(path.join(folder, name)), name)));
  } catch (cause) {
    throw new Error(`${name}: ${cause instanceof z.ZodError ? z.prettifyError(cause) : asError(cause).message}`, {
      cause,
    });
  }
}
