// The `record` command. A run of two nodes opens the page and hands it to the person, in a data folder that is thrown away.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { quoted } from '../../shared/authoring/code.ts';
import { writeInto } from '../../shared/authoring/write-files.ts';
import { readSheet, type Sheet } from '../../shared/authoring/recorded/row.ts';
import type { RecordingDraft } from '../../shared/contract/recording.ts';
import { InputError, StepwrightError } from '../../shared/core/errors.ts';
import { checkProfileName } from '../../shared/credentials/manage.ts';
import { checkUploads } from '../../shared/runs/artifacts/uploads.ts';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { openHome, operatorPolicy, type Home } from '../../shared/runtime/local/home.ts';
import { useOwnTemporaryFolder } from '../../shared/runtime/local/scratch.ts';
import { LocalRecordings, type NewWorkflow } from '../../shared/runtime/local/serve/local-recordings.ts';
import { LocalService } from '../../shared/runtime/local/serve/local-service.ts';
import { Supervisor } from '../../shared/runtime/local/serve/supervisor.ts';
import { WorkflowFolders } from '../../shared/runtime/local/serve/workflow-folders.ts';
import { fullGrant, isSameKey, newKey } from '../../shared/storage/api-keys.ts';
import { takenPathIn, workflowNameOf } from '../../shared/workflow/bundle/folder.ts';
import { CommandAudit } from '../audit.ts';
import { writeNewWorkflow } from '../../shared/authoring/new-workflow.ts';
import { startServer } from '../server.ts';
import { listenForInterruption, log, print, warn, type JsonOption } from '../terminal.ts';

interface RecordFlags extends JsonOption {
  url: string;
  file?: string;
  upload?: string[];
  profile?: string;
  allowHost?: string[];
  port: number;
}

export async function record(folder: string, flags: RecordFlags): Promise<number> {
  const url = checkedUrl(flags.url);
  checkFolder(folder);
  if (flags.profile !== undefined) checkProfileName(flags.profile);
  using home = await openHome();
  const sheet = flags.file === undefined ? undefined : await sheetIn(home, flags.file);

  let saved: RecordingDraft | undefined;
  const workflow: NewWorkflow = {
    ...{ folder, url, sheet, home, profile: flags.profile },
    commandFor: (inputs) => commandFor(folder, flags, inputs),
    write: (files) => writeNewWorkflow(folder, new Map(Object.entries(files)), 'record my-workflow'),
    onSaved: (draft) => (saved = draft),
  };
  const exitCode = await holdPage(workflow, flags, () => saved !== undefined);
  // The page's server has a data folder of its own, whose log is thrown away.
  const note = {
    action: 'edit',
    detail: 'Saved a recording, with its credentials',
    workflow: workflowNameOf(folder),
  } as const;
  if (saved) await new CommandAudit(home.storage).record(note, () => undefined);
  if (!saved) return exitCode;

  const { files, warnings, notes, command } = saved;
  for (const warning of warnings) warn(`warning: ${warning}`);
  for (const note of notes) log(note);
  print(
    flags.json
      ? JSON.stringify({ folder, files: Object.keys(files), warnings, command })
      : `Saved the workflow in ${folder}. Run it:\n\n  ${command}`,
  );
  return 0;
}

/** Serves the page until the recording is saved or the person leaves. */
async function holdPage(workflow: NewWorkflow, flags: RecordFlags, isSaved: () => boolean): Promise<number> {
  const { allowHost = [], upload: uploads = [] } = flags;
  useOwnTemporaryFolder();
  const holder = path.join(os.tmpdir(), 'recording', 'recording');
  writeInto(holder, holderFiles(workflow.url));
  // A credential from the environment would be recorded as its token, and so would not be stored.
  const settings = Object.entries(process.env).filter(
    ([name]) => !/^STEPWRIGHT_(CREDENTIAL_|KEY_FILE|MODEL)/.test(name),
  );
  using opened = await openHome({ ...Object.fromEntries(settings), STEPWRIGHT_HOME: path.join(os.tmpdir(), 'data') });
  const home: Home = { ...opened, policy: operatorPolicy(allowHost) };

  await using cleanup = new AsyncDisposableStack();
  const [interruption, ended] = [listenForInterruption('Stopping. Nothing is saved.'), new AbortController()];
  const supervisor = new Supervisor(home, ended.signal, (text) => log(text, 'red'));
  cleanup.defer(() => (ended.abort(), supervisor.settled()));
  const folders = new WorkflowFolders(holder, warn);
  const service = new LocalService(home, folders, supervisor, allowHost, new LocalRecordings(home, folders, workflow));
  const { key } = newKey();
  const { server, url } = await startServer(
    home,
    { service, callerOf: async (given) => (isSameKey(given, key) ? { name: 'record', ...fullGrant } : undefined) },
    flags.port,
  );
  cleanup.defer(() => server.close().closeAllConnections());
  const run = await service.start(await service.bundleOf('recording'), { inputs: {}, cookies: {}, uploads });

  for (let isOpen = false; !interruption.signal.aborted && !isSaved(); await sleep(isOpen ? 300 : 50)) {
    const { ok, error, questions } = await readRecord(run);
    if (ok !== null) {
      const cause = isOpen ? 'The browser has closed, and nothing was saved.' : `Cannot open ${workflow.url}.`;
      throw new StepwrightError(
        'RecordingEnded',
        `${cause} ${error?.message.replace(/\s*Call log:[^]*?(\n(?=\S)|$)/, '\n') ?? ''}`.trim(),
      );
    }
    if (isOpen || questions.length === 0) continue;
    isOpen = true;
    // The key comes after the #, so it is in no request's address.
    const link = `${url}/#/record/${run.id}?key=${key}`;
    if (flags.json) print(JSON.stringify({ link, url, key, run: run.id }));
    else
      print(`Open this link in your browser, and do the job there once:\n\n  ${link}\n\nCtrl-C stops without saving.`);
  }
  // The console is still reading the reply to its request to save.
  if (isSaved()) await sleep(500);
  return interruption.exitCode;
}

function holderFiles(url: string): Record<string, string> {
  const nodes = {
    open: { script: 'open.js', idempotent: true, transitions: [{ to: 'record' }] },
    record: { type: 'ask', question: 'Do the job once.', takeover: true },
  };
  return {
    'shared/open/open.js': `module.exports = async ({ page }) => void (await page.goto(${quoted(url)}));`,
    'workflow.json': JSON.stringify({ captureFailures: false, nodes }),
  };
}

function checkedUrl(given: string): string {
  const url = URL.parse(given);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InputError('--url must be a whole http or https address, such as https://portal.example/login.');
  if (url.username || url.password)
    throw new InputError('--url has a user name or a password, which would be written to a file. Leave them out.');
  return url.href;
}

/** A person must not learn only after the job that it cannot be saved. */
function checkFolder(folder: string): void {
  let existing = path.resolve(folder);
  while (!fs.existsSync(existing)) existing = path.dirname(existing);
  if (!fs.statSync(existing).isDirectory()) throw new InputError(`${existing} is a file. Name a new folder.`);
  const taken = takenPathIn(folder);
  if (taken)
    throw new InputError(
      `${taken} exists already. Name a new folder. To add a node to a workflow, take over one of its runs under "serve".`,
    );
  if (workflowNameOf(folder).includes('${'))
    throw new InputError('A workflow\'s name cannot have "${". Name another folder.');
  try {
    fs.accessSync(existing, fs.constants.W_OK);
  } catch (cause) {
    throw new InputError(`Cannot write to ${existing}. Name another folder.`, { cause });
  }
}

/** The file is read as the run will read it, under the name that an upload gets. */
function sheetIn({ storage }: Home, file: string): Promise<Sheet> {
  const [{ name } = { name: '' }] = checkUploads(storage.blobs, [file]);
  return readSheet(fs.readFileSync(file), name);
}

function commandFor(folder: string, { file, upload = [], allowHost = [] }: RecordFlags, inputs: string[]): string {
  const flags = [
    ...[...(file === undefined ? [] : [file]), ...upload].map((each) => ['--upload', each]),
    ...inputs.map((name) => ['--input', `${name}=VALUE`]),
    ...allowHost.map((host) => ['--allow-host', host]),
  ];
  const forShell = (word: string): string =>
    /^[\p{L}\p{N}_./:=@-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return ['stepwright', 'run', folder, ...flags.flat()].map(forShell).join(' ');
}
