import { wipeOverdueRuns } from '../../shared/runs/lifecycle/retention.ts';
import { openHome, operatorPolicy, type Home } from '../../shared/runtime/local/home.ts';
import { sendLocalNotifications } from '../../shared/runtime/local/notifications.ts';
import { useOwnTemporaryFolder } from '../../shared/runtime/local/scratch.ts';
import { LocalService } from '../../shared/runtime/local/serve/local-service.ts';
import { LocalTriggers } from '../../shared/runtime/local/serve/local-triggers.ts';
import { Supervisor } from '../../shared/runtime/local/serve/supervisor.ts';
import { WorkflowFolders } from '../../shared/runtime/local/serve/workflow-folders.ts';
import { ApiKeys, fullGrant, hasExpired, isSameKey, newKey, type Caller } from '../../shared/storage/api-keys.ts';
import { repeat, startServer } from '../server.ts';
import { listenForInterruption, log, print, warn, type JsonOption } from '../terminal.ts';

interface ServeFlags extends JsonOption {
  port: number;
  triggers?: boolean;
  allowHost?: string[];
}

export async function serve(location: string, { port, triggers, allowHost = [], json }: ServeFlags): Promise<number> {
  const folders = new WorkflowFolders(location, warn);
  using opened = await openHome();
  const home: Home = { ...opened, policy: operatorPolicy(allowHost) };
  useOwnTemporaryFolder();
  const interruption = listenForInterruption('Pausing the runs. The next "serve" resumes them.');
  const supervisor = new Supervisor(home, interruption.signal, (text) => log(text, 'red'));
  const service = new LocalService(home, folders, supervisor, allowHost);

  const keys = new ApiKeys(home.storage);
  const given = process.env.STEPWRIGHT_API_KEY ?? '';
  const temporary =
    given === '' && (await keys.list()).every((key) => hasExpired(key, Date.now())) ? newKey().key : undefined;
  const own = temporary ?? given;
  const owner = { name: temporary ? 'serve' : 'STEPWRIGHT_API_KEY', ...fullGrant };
  const callerOf = async (key: string): Promise<Caller | undefined> =>
    own !== '' && isSameKey(key, own) ? owner : keys.find(key);
  const { server, url } = await startServer(home, { service, callerOf }, port);
  home.consoleUrl = `${url}/`;
  print(
    json
      ? JSON.stringify({ url, key: temporary })
      : `Serving ${folders.names().join(', ') || 'no workflow yet'}. The console and the API are at ${url}`,
  );
  if (temporary && !json) print(`The API key, valid until this server stops: ${temporary}`);

  const { signal } = interruption;
  const watcher = triggers ? new LocalTriggers(service, home.folder, warn) : undefined;
  await Promise.all([
    repeat(500, signal, () => supervisor.poll()),
    repeat(500, signal, () => sendLocalNotifications(home, warn)),
    repeat(5000, signal, async () => watcher && folders.refresh()),
    repeat(300_000, signal, async () => (await wipeOverdueRuns(home)).forEach((text) => warn(text))),
    repeat(1000, signal, async () => watcher?.poll(folders.lastValid())),
  ]);
  server.close().closeAllConnections();
  await supervisor.settled();
  return interruption.exitCode;
}
