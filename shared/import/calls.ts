// Rewrites the calls that mean something else in a script's sandbox, and notes those that cannot work there.
import fs from 'node:fs';
import path from 'node:path';
import type { NodePath } from '@babel/traverse';
import type { CallExpression } from '@babel/types';
import { quoted } from '../authoring/code.ts';
import { formatBytes, limits } from '../core/limits.ts';
import type { Source } from './source.ts';
import { callsIn, chainOf, membersOf, methodOf, namesUsedIn, resolved, textIn, wrapped } from './syntax.ts';

export interface CallContext {
  source: Source;
  /** The folder from which the tests would be run. */
  projectFolder: string;
  /** Files for the workflow's folder, by their path there. */
  files: Map<string, string | Buffer>;
  hasBaseUrl: boolean;
}

const noRunner = 'This statement is left out, because a script has no test runner.';
const whyNotCopied = `it is missing, is over ${formatBytes(limits.documentBytes)}, or has the name of another file`;
const leftOut: [RegExp, string][] = [
  [
    /\.(toHaveScreenshot|toMatchSnapshot)$/,
    'This check is left out, because a workflow keeps no snapshot files. Use toMatchAriaSnapshot with text.',
  ],
  [/\bpage\d*\.pause$/i, 'page.pause() is left out. To inspect a failed step, use "run --debug".'],
  [/\.tracing\./, 'Tracing is left out. Use "run --trace".'],
  [/\.routeFromHAR$/, 'The HAR file is left out, so these requests go to the real site.'],
  [/^test\.(skip|fixme|fail)$/, 'This condition is left out, so the steps after it always run.'],
  [/^(testInfo|test\.info)\b/, noRunner],
];
const missingGlobals = new Map([
  ['fetch', 'A script has no fetch. Use page.request.'],
  ['process', 'A script has no process, so this line fails.'],
]);

export function rewriteCalls(context: CallContext, root: NodePath): void {
  const { source } = context;
  for (const call of callsIn(root)) {
    if (source.isReplaced(call)) continue;
    const [chain, method, args] = [chainOf(call.node.callee).join('.'), methodOf(call), call.get('arguments')];
    const statement = wrapped(call).parentPath;
    const leaveOut = (why: string): void =>
      statement?.isExpressionStatement()
        ? source.commentOut(statement, why)
        : source.note(call, `${chain}(…) cannot work in a script, so this line fails.`);
    const pathOption = args[0] && membersOf(args[0]).get('path');
    const [, why] = leftOut.find(([pattern]) => pattern.test(chain)) ?? [];

    if (/^(test|testInfo)\.(slow|setTimeout)$/.test(chain) && statement?.isExpressionStatement()) {
      source.remove(statement);
      if (Number(args[0]?.evaluate().value) > limits.defaultScriptMs)
        source.note(call, 'This time limit is left out. Give the slow node a timeout.');
    } else if (why) leaveOut(why);
    else if (method === 'storageState' && pathOption)
      leaveOut('Saving the sign-in to a file is left out. To stay signed in, set "persist: true" under "browser".');
    else if (chain.startsWith('expect.soft')) source.note(call, 'expect.soft fails the script at once, like expect.');
    else if (method === 'setInputFiles' || method === 'setFiles') rewriteUploads(context, call);
    else if (/^(readFile|readFileSync|createReadStream)$/.test(method) && args[0]) rewriteRead(context, args[0]);
    else if (/^((write|append)File(Sync)?|createWriteStream)$/.test(method) && args[0]) rewriteOutput(source, args[0]);
    else if (method === 'saveAs' && args[0]) rewriteOutput(source, args[0]);
    else if ((method === 'screenshot' || method === 'pdf') && pathOption) rewriteOutput(source, pathOption);
    else if (method === 'goto' && !context.hasBaseUrl && !URL.canParse(textIn(args[0]) ?? 'about:blank'))
      source.note(
        call,
        'This address is relative, and no baseURL was found. Set baseURL under "browser" in workflow.yaml.',
      );
    else if (
      /^(fill|type|pressSequentially)$/.test(method) &&
      textIn(args.at(-1)) &&
      /password|passwort|pwd/i.test(
        source.textOf(call.get('callee')) + (args.length > 1 ? (textIn(args[0]) ?? '') : ''),
      )
    )
      source.note(
        call,
        `This seems to be a password, and it is now in a script. Write '##PASSWORD##' instead, and store it with "profile set".`,
      );
  }
}

/** Code that the page runs has globals of its own. */
export function noteMissingGlobals(source: Source, root: NodePath): void {
  const isInPage = (at: NodePath): boolean =>
    at.findParent(
      (each) => each.isCallExpression() && /evaluate|eval$|InitScript|waitForFunction/.test(methodOf(each)),
    ) !== null;
  for (const { name, binding, path: at } of namesUsedIn(root)) {
    const why = missingGlobals.get(name);
    if (why && !binding && !source.isReplaced(at) && !isInPage(at)) source.note(at, why);
  }
}

function rewriteUploads(context: CallContext, call: NodePath<CallExpression>): void {
  const { source } = context;
  const given = call
    .get('arguments')
    .findLast((each, index) => index === 0 || !each.isObjectExpression() || membersOf(each).has('buffer'));
  const list = given?.isArrayExpression() ? (given.get('elements') as NodePath[]) : given ? [given] : [];
  for (const each of list.filter((file) => !resolved(file).isObjectExpression())) {
    const written = filePathOf(source, each);
    if (written === undefined)
      source.note(
        each,
        'This file is not copied, because its path is computed. Put it in shared/, or give it to a run with --upload.',
      );
    else if (!copyFile(context, each, written)) {
      source.replace(each, quoted(`uploads/${path.win32.basename(written)}`));
      source.note(each, `${written} is not copied: ${whyNotCopied}. Give it to each run with --upload.`);
    }
  }
}

function rewriteRead(context: CallContext, target: NodePath): void {
  const written = filePathOf(context.source, target);
  if (written !== undefined && !copyFile(context, target, written))
    context.source.note(
      target,
      `${written} is not copied: ${whyNotCopied}. A script reads from shared/, uploads/, downloads/ and workspace/.`,
    );
}

/** Takes the file along, and points `at` to the copy. Returns false if it cannot. */
function copyFile({ source, projectFolder, files }: CallContext, at: NodePath, written: string): boolean {
  const found = [projectFolder, path.dirname(source.file)]
    .map((folder) => path.resolve(folder, written))
    .find((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile());
  if (!found || fs.statSync(found).size > limits.documentBytes) return false;
  const [target, bytes] = [`shared/files/${path.basename(found)}`, fs.readFileSync(found)];
  if (!bytes.equals(Buffer.from(files.get(target) ?? bytes))) return false;
  files.set(target, bytes);
  source.replace(at, quoted(target));
  return true;
}

function filePathOf(source: Source, given: NodePath): string | undefined {
  const value = resolved(given);
  if (/^(__dirname|import\.meta\.dirname)$/.test(source.textOf(value))) return path.resolve(path.dirname(source.file));
  if (!value.isCallExpression() || !/^(path\.)?(join|resolve)$/.test(chainOf(value.node.callee).join('.')))
    return textIn(value);
  const parts = value.get('arguments').map((part) => filePathOf(source, part));
  return parts.every((part) => part !== undefined) ? path.join(...parts) : undefined;
}

function rewriteOutput(source: Source, target: NodePath): void {
  const written = filePathOf(source, target);
  if (written !== undefined) source.replace(target, quoted(`downloads/${path.win32.basename(written)}`));
  else source.wrap(target, '`downloads/${(', ").split('/').pop()}`");
}
