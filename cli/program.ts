// The commands and their flags. Each command's code is loaded when it is used, so that the others start quickly.
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { z } from 'zod';
import { keyedProviders } from '../shared/agent/model.ts';
import { AuditAction, Role } from '../shared/contract/access.ts';
import { EvidenceLevel } from '../shared/contract/evidence.ts';
import { ItemStatus, Settlement } from '../shared/contract/items.ts';
import { Status } from '../shared/contract/run.ts';
import { InputError } from '../shared/core/errors.ts';
import { packageVersion } from '../shared/core/package-files.ts';

const load = {
  run: () => import('./commands/run.ts'),
  records: () => import('./commands/records.ts'),
  items: () => import('./commands/items.ts'),
  workflow: () => import('./commands/workflow.ts'),
  test: () => import('./commands/test.ts'),
  init: () => import('./commands/init.ts'),
  import: () => import('./commands/import.ts'),
  record: () => import('./commands/record.ts'),
  profile: () => import('./commands/profile.ts'),
  doctor: () => import('./commands/doctor.ts'),
  model: () => import('./commands/model.ts'),
  authoring: () => import('./commands/authoring.ts'),
  mcp: () => import('./commands/mcp.ts'),
  versions: () => import('./commands/versions.ts'),
  once: () => import('./commands/once.ts'),
  answerByKey: () => import('./commands/answer-by-key.ts'),
  keys: () => import('./commands/keys.ts'),
  audit: () => import('./commands/audit.ts'),
  serve: () => import('./commands/serve.ts'),
  runInStack: () => import('./commands/run-in-stack.ts'),
  doctorInStack: () => import('./commands/doctor-in-stack.ts'),
};

function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function wholeNumber(min: number, max = Infinity): (text: string) => number {
  return (text) => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(
      `It must be a whole number, at least ${min}${max < Infinity ? ` and at most ${max}` : ''}.`,
    );
  };
}

/** A date, or a time with no offset, is in this machine's time zone. */
function moment(timeOfDay: string): (text: string) => string {
  return (text) => {
    const time = text.includes('T') ? text : `${text}T${timeOfDay}`;
    if (z.iso.datetime({ local: true, offset: true }).safeParse(time).success) return new Date(time).toISOString();
    throw new InvalidArgumentError('It must be a date or a time, such as 2026-01-31 or 2026-01-31T07:00.');
  };
}

function trueOrFalse(text: string): boolean {
  if (text === 'true' || text === 'false') return text === 'true';
  throw new InvalidArgumentError('It must be true or false.');
}

type Loader<Name extends string> = () => Promise<Record<Name, (...args: never[]) => number | Promise<number>>>;

/** Calls a command with its arguments and flags, and sets the exit code. With --stack it is loaded from `inStack`. */
function commandAction<Name extends string>(
  module: NoInfer<Loader<Name>>,
  name: Name,
  inStack = module,
): (this: Command) => Promise<void> {
  return async function () {
    const flags = this.optsWithGlobals();
    const loaded = await (flags.stack === undefined ? module : inStack)();
    process.exitCode = await loaded[name](...([...(this.processedArgs as unknown[]), flags] as never[]));
  };
}

function rejectStack(): never {
  throw new InputError('This command works only on a local folder. Leave out --stack.');
}

function withExecFlags(command: Command): Command {
  return command
    .option('--allow-host <host>', 'let the run reach a private HOST, HOST:PORT or CIDR range; repeatable', repeated)
    .option('--out <dir>', "copy the run's downloads/ into this folder")
    .option('--debug', 'pause at a failed script, with its page live')
    .option('--headed', 'show the browser; needs an installed Chrome')
    .option('--trace', 'save a Playwright trace in downloads/; it is not masked')
    .option('--move-browser', 'move the browser to a new process whenever no typed input or tab would be lost');
}

function withRunFlags(command: Command): Command {
  return withExecFlags(
    command
      .option('--input <name=value>', "an input, typed by the workflow's schema; repeatable", repeated)
      .option('--inputs <file>', 'inputs from a JSON or YAML file; repeatable', repeated)
      .option('--upload <file>', 'put a file in uploads/; repeatable', repeated)
      .option('--profile <name>', 'the credentials to use')
      .addOption(
        new Option(
          '--evidence <level>',
          'which steps to keep pictures of; full adds a Playwright trace, which is not masked',
        ).choices(EvidenceLevel.options),
      )
      .option('--message <text>', "a message, which becomes the root agent's prompt")
      .option('--cookie <name=value>', 'a cookie for system/cookies; repeatable', repeated)
      .option('--session-id <id>', 'in a Keen project, runs with the same id go on with one conversation')
      .option('--setting <name=value>', "override a Keen project's setting, as JSON or text; repeatable", repeated)
      .option('--user-id <id>', 'who the run is for, as session.userID')
      .option('--user-email <address>', 'who the run is for, as session.userEmail')
      .option('--entry <name>', "the workflow's entry"),
  );
}

function withItemFlags(command: Command): Command {
  return command
    .addOption(new Option('--line <number>', 'the item on this row of the file').argParser(wholeNumber(1)))
    .addOption(
      new Option('--index <number>', 'the item with this index, for a run with several batches')
        .argParser(wholeNumber(0))
        .conflicts('line'),
    );
}

export function createProgram(): Command {
  const program = new Command('stepwright')
    .description('Runs graphs of sandboxed Playwright scripts against a live browser.')
    .version(packageVersion())
    .option('--json', 'print the result as JSON')
    .option('--stack <name>', 'act on a deployed stack, and not on this machine')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("Add --help to see the command's arguments and options.")
    .exitOverride();

  withRunFlags(
    program
      .command('run <dir>')
      .description('run a workflow; with --stack, the deployed one of that name')
      .option('--rehearse', 'check the site: stop each path before its first node that is not idempotent'),
  )
    .addOption(
      new Option('--save-test <name>', 'keep the run in tests/NAME/, for "test" to replay').conflicts([
        'debug',
        'rehearse',
      ]),
    )
    .action(commandAction(load.run, 'run', load.runInStack));

  program
    .command('test <dir> [names...]')
    .description("replay a workflow's saved tests, or those of a folder of workflows, with no network")
    .option('--update', 'make what happens now the expected outcome')
    .option('--junit <file>', 'also write the results as JUnit XML')
    .action(commandAction(load.test, 'test', rejectStack));

  withExecFlags(
    program
      .command('resume <id>')
      .description('continue a run that failed, or whose process died')
      .option('--from <node>', "continue from this node, with the run's data, cookies and saved page")
      .option('--latest', "with --from or at a batch, use the workflow's current files"),
  ).action(commandAction(load.run, 'resume', load.runInStack));

  withExecFlags(
    program
      .command('retry <id>')
      .description("start a linked run of a run's failed and pending items, with the workflow's current files"),
  ).action(commandAction(load.run, 'retry', load.runInStack));

  withExecFlags(
    program
      .command('answer <id> [answer]')
      .usage('[options] <id> <answer>, or --key <key> <answer>')
      .option('--key <key>', 'answer the question with this key, or one that comes within 60 seconds')
      .description("answer a run's question, with JSON or plain text, and continue the run")
      .option('--question <id>', 'which question, if the run has several'),
  ).action(function (_id, answer) {
    if (this.opts().key !== undefined) return commandAction(load.answerByKey, 'answer').call(this);
    if (answer === undefined) this.error("error: missing required argument 'answer'");
    return commandAction(load.run, 'answer', load.runInStack).call(this);
  });
  withExecFlags(
    program
      .command('trigger <dir> <event>')
      .description("replay an EventBridge event, from a JSON file, into a workflow's triggers"),
  ).action(commandAction(load.run, 'trigger', load.runInStack));

  program
    .command('serve <dir>')
    .description('serve the API on this machine, for a workflow or a folder of them')
    .option('--port <port>', 'the port; 0 takes a free one', wholeNumber(0, 65_535), 4100)
    .option('--triggers', "also run the workflows' schedules, and watch the inbox")
    .option('--allow-host <host>', 'let runs reach a private HOST, HOST:PORT or CIDR range; repeatable', repeated)
    .action(commandAction(load.serve, 'serve', rejectStack));

  program
    .command('record <dir>')
    .description('do a job once in a browser, and save it as a new workflow')
    .requiredOption('--url <url>', 'the page on which the job begins')
    .option('--file <file>', 'a CSV, TSV or XLSX file: you do its first row, and the workflow does every row')
    .option('--upload <file>', 'a file that you will upload to the site; repeatable', repeated)
    .option('--profile <name>', "where to store passwords (default: the folder's name)")
    .option('--allow-host <host>', 'let the page reach a private HOST, HOST:PORT or CIDR range; repeatable', repeated)
    .option('--port <port>', "the console's port; 0 takes a free one", wholeNumber(0, 65_535), 0)
    .action(commandAction(load.record, 'record', rejectStack));

  program
    .command('validate <dir>')
    .description('report every problem in a workflow, and which nodes can call the model')
    .option('--model-free', 'make a node that can call the model an error')
    .action(commandAction(load.workflow, 'validate', rejectStack));
  program
    .command('suggest <dir>')
    .description('say which nodes are ready to script, based on their past runs')
    .action(commandAction(load.authoring, 'suggest'));

  withRunFlags(
    program
      .command('script <dir> <node>')
      .description("write a node's script from what the model did, and attach it")
      .option('--force', 'replace a script that exists')
      .option('--min-runs <count>', 'how many times the model must have done the node (default: 2)', wholeNumber(1))
      .option('--repair', "show a change to the node's script, from a step in which the model or a person took over")
      .option('--write', 'with --repair, apply the change')
      .option('--verify', 'then run the workflow, on the real site, with the flags below'),
  ).action(commandAction(load.authoring, 'script'));

  program
    .command('mcp')
    .description('run an MCP server for a coding agent, over stdio')
    .option('--allow-host <host>', 'let runs reach a private HOST, HOST:PORT or CIDR range; repeatable', repeated)
    .action(commandAction(load.mcp, 'mcp', rejectStack));

  program
    .command('versions <dir>')
    .description("list a workflow's versions with their success rates, compare two, or restore one")
    .option('--diff <versions...>', 'show what changed from one version to another, or to the current one')
    .addOption(new Option('--restore <version>', "put this version's files back into the folder").conflicts('diff'))
    .option('--out <dir>', 'with --restore, write the version as a new folder in this one; a stack needs it')
    .action(commandAction(load.versions, 'versions'));
  program
    .command('graph <dir>')
    .description('print the graph as Mermaid')
    .action(commandAction(load.workflow, 'graph', rejectStack));
  program
    .command('init')
    .argument('[dir]', 'the folder', '.')
    .description('create a starter workflow that runs')
    .action(commandAction(load.init, 'init', rejectStack));

  program
    .command('import <file> <dir>')
    .description("turn a Playwright test, or a script from Playwright's codegen, into a new workflow")
    .option('--test <title>', 'import only this test of the file')
    .action(commandAction(load.import, 'importTest', rejectStack));

  program
    .command('runs')
    .description('list runs, newest first')
    .option('--workflow <name>', 'only runs of this workflow')
    .addOption(new Option('--status <status>', 'only runs with this status').choices(Status.options))
    .option('--ok <true|false>', 'with false, only runs that went wrong, whatever their status', trueOrFalse)
    .option(
      '--search <words>',
      "the start of an id, or words from a run's inputs, uploads, profile, starter or outcome",
    )
    .option('--since <date>', 'only runs started on this day or later; a time works too', moment('00:00:00'))
    .option('--until <date>', 'only runs started on this day or earlier; a time works too', moment('23:59:59.999'))
    .option('--limit <count>', 'at most this many', wholeNumber(1))
    .action(commandAction(load.records, 'runs'));
  program
    .command('show <id>')
    .description("print a run's record")
    .option('--out <dir>', "copy the run's downloads/ into this folder")
    .option('--evidence <dir>', "copy the run's pictures and traces into this folder; a trace is not masked")
    .action(commandAction(load.records, 'show'));
  withItemFlags(
    program
      .command('items <id>')
      .description("list the items of a run's batches, or print one with its steps")
      .addOption(
        new Option('--status <status>', 'only items with this status')
          .choices(ItemStatus.options)
          .conflicts(['line', 'index']),
      )
      .addOption(
        new Option('--search <text>', 'only items with this in their row, key, reason or result').conflicts([
          'line',
          'index',
        ]),
      ),
  ).action(commandAction(load.items, 'items'));
  withItemFlags(
    program
      .command('settle <id>')
      .addArgument(new Argument('<as>', 'done if the site has it, and free if it does not').choices(Settlement.options))
      .description('settle an unknown item, once you have looked it up on the site'),
  ).action(commandAction(load.items, 'settle'));
  program
    .command('events <id>')
    .description("print a run's events as JSON lines")
    .option('--follow', 'keep printing until the run ends')
    .option('--after <seq>', 'only later events', wholeNumber(0))
    .option('--type <prefix>', 'only events whose type starts with this, such as log.')
    .action(commandAction(load.records, 'events'));
  program.command('cancel <id>').description('stop a run').action(commandAction(load.records, 'cancel'));
  program
    .command('delete <id>')
    .description('delete a run with its events and files')
    .action(commandAction(load.records, 'remove'));

  const profile = program.command('profile').description('manage credentials');
  profile
    .command('set <name> <key>')
    .description('store a credential, from stdin or a hidden prompt')
    .option('--totp', 'the value is a base32 seed or an otpauth: URI, and the token becomes the current code')
    .option('--origin <url>', 'allow the credential only on this origin; repeatable', repeated)
    .option('--plain', 'the value is not a secret, and is never masked')
    .action(commandAction(load.profile, 'set'));
  profile.command('list [name]').description('list keys, never values').action(commandAction(load.profile, 'list'));
  profile
    .command('delete <name> [key]')
    .description('remove a credential or a profile')
    .action(commandAction(load.profile, 'remove'));

  const state = profile.command('state').description('manage the cookies and storage that a profile keeps');
  state
    .command('import <name> <file>')
    .description('replace the cookies and storage with those in a Playwright storageState file')
    .action(commandAction(load.profile, 'importState'));
  state
    .command('clear <name>')
    .description('delete the cookies and storage')
    .action(commandAction(load.profile, 'clearState'));

  const once = program.command('once').description("manage a workflow's once keys");
  once.command('list <dir>').description('list the keys, newest first').action(commandAction(load.once, 'list'));
  once
    .command('done <dir> <key>')
    .description('mark an unknown key as done, because the site has what was sent')
    .action(commandAction(load.once, 'done'));
  once
    .command('forget <dir> <key>')
    .description('forget a key, so that its step can run again')
    .action(commandAction(load.once, 'forget'));

  const model = program.command('model').description("manage model providers' keys");
  const provider = (): Argument => new Argument('<provider>').choices(keyedProviders);
  model
    .command('set-key')
    .addArgument(provider())
    .description('store a key, from stdin or a hidden prompt')
    .action(commandAction(load.model, 'setKey'));
  model
    .command('delete-key')
    .addArgument(provider())
    .description('remove a key')
    .action(commandAction(load.model, 'deleteKey'));

  const key = program.command('key').description("manage the API's keys");
  key
    .command('create')
    .argument('[name]', 'whose it is, as runs and the audit log will name it', '')
    .description('make a key, and print it once')
    .addOption(
      new Option('--role <role>', 'a viewer reads, an operator also runs, and an admin also changes and deletes')
        .choices(Role.options)
        .default('admin'),
    )
    .option('--workflow <name>', 'limit the key to this workflow; repeatable', repeated)
    .option('--profile <name>', 'limit the key to this profile; repeatable', repeated)
    .option('--expires <when>', 'a duration such as 90d, or a date or a time such as 2030-06-30')
    .action(commandAction(load.keys, 'create'));
  key
    .command('list')
    .description('list ids, names, roles and limits, never keys')
    .action(commandAction(load.keys, 'list'));
  key.command('revoke <id>').description('stop a key from working').action(commandAction(load.keys, 'revoke'));

  program
    .command('audit')
    .description('list who answered, cancelled, settled, changed or deleted what, newest first')
    .addOption(new Option('--action <action>', 'only entries of this kind').choices(AuditAction.options))
    .option('--workflow <name>', 'only entries about this workflow')
    .option('--run <id>', 'only entries about this run')
    .option('--limit <count>', 'at most this many', wholeNumber(1), 100)
    .action(commandAction(load.audit, 'audit'));

  program
    .command('doctor')
    .description('check the sandbox, the browser, the stores and the model')
    .action(commandAction(load.doctor, 'doctor', load.doctorInStack));
  return program;
}
