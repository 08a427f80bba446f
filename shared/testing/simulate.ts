// Runs a workflow in a data folder of its own, where nothing outside the run is real.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { ModelReply, Prompt } from '../agent/model.ts';
import { asError, InputError } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import type { Credentials } from '../credentials/credential.ts';
import type { Secrets } from '../credentials/secrets.ts';
import type { FlowHarness, HarnessedFlow } from '../engine/state/harness.ts';
import type { Services } from '../engine/state/services.ts';
import { NetworkPolicy } from '../network/policy.ts';
import { openHome } from '../runtime/local/home.ts';
import type { Wording } from '../storage/questions.ts';
import { safeFileName } from '../system/files/paths.ts';
import { connectToFakeSite } from './http/fake-site.ts';
import { decompress, type HttpAnswer, type HttpRequest } from './http/messages.ts';
import { Places } from './places.ts';

/** Where in the run something is asked for. */
export interface Asker {
  place: string;
  node: string;
  secrets: Secrets;
}

export type FakeModelReply = Pick<ModelReply, 'text' | 'end'> & { calls: { name: string; input: unknown }[] };

/** Everything that a run can reach. */
export interface World {
  startsAt: number | undefined;
  timezone: string | undefined;
  credentials: Credentials;
  profiles: Record<string, Credentials>;
  uploads: Map<string, Uint8Array | string>;
  /** The default model's name. */
  model: string | undefined;
  /** The error code for each HOST:PORT that cannot be reached. */
  unreachable: Record<string, string>;
  site(request: HttpRequest, asker: Asker): Promise<HttpAnswer>;
  callModel(prompt: Prompt, asker: Asker): Promise<FakeModelReply>;
  answer(question: Wording, asker: Asker): Promise<Json | undefined>;
}

export interface Simulator extends Disposable {
  services: Services;
  places: Places;
  /** The paths of the uploads. */
  uploads: string[];
}

/** Every connection is answered in this process. Should one ever get past that, this refuses it. */
class NoNetwork extends NetworkPolicy {
  override addressesOf(host: string): never {
    throw new Error(`A test has no network, so it cannot reach ${host}.`);
  }
}

export async function openSimulator(world: World): Promise<Simulator> {
  using resources = new DisposableStack();
  const scratch = resources.use(fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'sw-replay-'))).path;
  const { XDG_CACHE_HOME, STEPWRIGHT_CHROMIUM, STEPWRIGHT_FONTS } = process.env;
  const environment = {
    XDG_CACHE_HOME,
    STEPWRIGHT_CHROMIUM,
    STEPWRIGHT_FONTS,
    STEPWRIGHT_HOME: path.join(scratch, 'home'),
  };
  const home = resources.use(await openHome(environment));
  fs.mkdirSync(path.join(scratch, 'uploads'));
  const uploads = [...world.uploads].map(([name, content]) => {
    const file = path.join(scratch, 'uploads', safeFileName(name));
    fs.writeFileSync(file, content);
    return file;
  });

  const places = new Places();
  const date = { offsetMs: world.startsAt === undefined ? 0 : world.startsAt - Date.now() };
  const services: Services = {
    ...home,
    // A test runs in the packaged browser, whatever its workflow names.
    browserAddresses: undefined,
    policy: new NoNetwork([]),
    model: { ...home.model, name: world.model },
    deliver: async () => undefined,
    async credentialsOf(profile = '', which) {
      const credentials = which ? Object.hasOwn(world.profiles, profile) && world.profiles[profile] : world.credentials;
      if (credentials) return credentials;
      throw new InputError(`The test has no profile "${profile}".`);
    },
    harness: { attach: (flow) => harnessOf(world, flow, places.add(flow), date) },
  };
  const owned = resources.move();
  return { services, places, uploads, [Symbol.dispose]: () => owned.dispose() };
}

function harnessOf(world: World, flow: HarnessedFlow, place: () => string, date: { offsetMs: number }): FlowHarness {
  const asker = (): Asker => ({ place: place(), node: flow.state.node, secrets: flow.secrets });
  let callCount = 0;
  return {
    interceptor: {
      async dial(target) {
        const code = world.unreachable[target];
        if (code !== undefined) throw Object.assign(asError(`connect ${code} ${target}`), { code });
        return undefined;
      },
      carry: (origin, client) =>
        connectToFakeSite(origin, client, (request) => world.site({ ...request, body: decompress(request) }, asker())),
    },
    connectToModel: async () => async (prompt) => {
      const { text, end, calls } = await world.callModel(prompt, asker());
      return {
        text,
        end,
        calls: calls.map((call) => ({ ...call, id: `call_${++callCount}` })),
        message: { role: 'assistant', content: text },
        tokens: { input: 0, output: 0, cached: 0 },
      };
    },
    simulation: {
      get dateOffsetMs() {
        return date.offsetMs;
      },
      timezone: world.timezone,
      skip: (ms) => void (date.offsetMs += ms),
      answer: (question) => world.answer(question, asker()),
    },
  };
}
