// The messages between a script and the host, which are always JSON text. The host validates each with these schemas.
import { z } from 'zod';
import { anyJson } from '../core/json-format.ts';
import type { Json, JsonObject } from '../core/json.ts';
import { MB } from '../core/limits.ts';
import type { Entry } from '../storage/files.ts';
import type { FlowModule } from '../workflow/bundle/flow-modules.ts';
import { logLevels } from '../workflow/parse/format.ts';
import type { BuiltinModule } from '../workflow/bundle/modules.ts';
import type { Packed } from './crypto-values.ts';
import { chatLine, httpRequest, systemCall, type SystemCallResults } from './system-messages.ts';

export type ScriptKind = 'page' | 'flow';

/** The host's description of the one script that an isolate will run. */
export type Job = PageJob | FlowJob;

export interface JobBase {
  script: string;
  dictionary: JsonObject;
  /** The keys of the dictionary's large values. Each is null there, until the guest asks for it. */
  withheld: string[];
  flowContext: {
    flowId: string;
    parentFlowId?: string | undefined;
    rootFlowId: string;
    sessionId: string;
    requestId: string;
  };
  cookies: Record<string, string>;
  dateOffsetMs?: number | undefined;
}

export interface PageJob extends JobBase {
  pageGuid: string;
  /** This is undefined on a node without `inputs`. */
  args: JsonObject | undefined;
  /** A batch's item, which a node without `inputs` gets as `args.item`. */
  item?: Json | undefined;
}

export interface KeenJob {
  /** False if the project asks for the behaviour of Keen's older reference page. */
  isCurrent: boolean;
  hasOlderScripts: boolean;
  settings: JsonObject;
  toolOptions: JsonObject | undefined;
}

export interface FlowJob extends JobBase {
  props: JsonObject;
  keen?: KeenJob;
  /** The workflow's bundled packages, if the script imports any. */
  packages: string | undefined;
  /** The ES modules for the child process to link. The script itself is the first. */
  modules?: FlowModule[] | undefined;
}

const browserRequest = z.object({
  id: z.string().max(40).optional(),
  guid: z.string().max(100),
  method: z.string().max(100),
  params: z.record(z.string(), z.unknown()).default({}),
  metadata: z
    .object({
      title: z.string().max(1000).optional(),
      internal: z.boolean().optional(),
      timeout: z.number().optional(),
      location: z.object({ file: z.string().max(4000), line: z.int(), column: z.int() }).optional(),
    })
    .default({}),
});
export type BrowserRequest = z.output<typeof browserRequest>;

/** A message from the script that does not block it. */
export const postSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('browser'), request: browserRequest }),
  z.object({ type: z.literal('log'), level: z.enum(logLevels), text: z.string() }),
  z.object({ type: z.literal('chat'), line: chatLine }),
  z.object({ type: z.literal('http'), id: z.int(), request: httpRequest }),
]);
export type Post = z.output<typeof postSchema>;

const path = z.string().max(10_000);
const byteCount = z.int().min(0);

const fileCall = z.discriminatedUnion('op', [
  z.object({ op: z.enum(['stat', 'list', 'makeDirectory', 'load', 'findSyntaxError']), path }),
  z.object({ op: z.literal('read'), path, offset: byteCount, length: byteCount.max(4 * MB) }),
  z.object({ op: z.literal('write'), path, base64: z.string(), mode: z.enum(['replace', 'append', 'create']) }),
  z.object({ op: z.literal('remove'), path, kind: z.enum(['file', 'directory']) }),
  z.object({ op: z.enum(['rename', 'copy']), path, to: path }),
  z.object({ op: z.literal('readTable'), path, options: anyJson }),
  z.object({ op: z.literal('writeTable'), path, table: anyJson, options: anyJson }),
  z.object({ op: z.literal('loadPackages'), path }),
  z.object({ op: z.literal('resolve'), path, request: path }),
]);
export type FileCall = z.output<typeof fileCall>;

/** A message from the script that blocks it until the host replies. */
export const callSchema = z.discriminatedUnion('op', [fileCall, systemCall]);
export type Call = z.output<typeof callSchema>;

export interface CallResults extends Record<FileCall['op'], unknown>, SystemCallResults {
  stat: Entry;
  list: [string, Entry['kind']][];
  /** The bytes, as base64. */
  read: string;
  resolve: { builtin: BuiltinModule } | { package: string } | { file: string } | { refusal: string };
  load: { source: string } | { refusal: string };
  loadPackages: string;
  findSyntaxError: { line: number; column: number; message: string } | null;
}

export type FileErrorCode =
  'ENOENT' | 'EEXIST' | 'EISDIR' | 'ENOTDIR' | 'ENOTEMPTY' | 'EROFS' | 'ENOSPC' | 'EINVAL' | 'EPERM' | 'ENAMETOOLONG';

export type Reply =
  | { value?: unknown }
  | { error: { code: FileErrorCode; hint?: string | undefined } }
  | { thrown: { name: string; message: string } };

const thrown = z.object({
  name: z.string(),
  message: z.string(),
  stack: z.string(),
  retry: z.boolean().optional(),
  retryAfter: z.number().optional(),
});
export type Thrown = z.output<typeof thrown>;

/** The script's last message. Its `unknown` fields came from JSON.parse, so they are JSON. */
export const outcomeSchema = z.union([
  z.object({ thrown }),
  z.object({
    returned: z.unknown().optional(),
    isHandoff: z.boolean(),
    dictionary: z.unknown(),
    /** The withheld keys that the script has not touched. */
    untouched: z.array(z.string()),
  }),
]);
export type Outcome = z.output<typeof outcomeSchema>;

export type Library =
  | 'blob'
  | 'clone'
  | 'crypto'
  | 'events'
  | 'expect'
  | 'inspect'
  | 'matrix'
  | 'node'
  | 'pdf'
  | 'response'
  | 'stream'
  | 'url'
  | 'web-streams';

/** The requests that the child process serves itself, without the host. */
export type Utility =
  | { op: 'setTimer'; id: number; ms: number }
  | { op: 'clearTimer'; id: number }
  | { op: 'uuid' }
  | { op: 'load'; name: Library; isCompiled: boolean }
  | { op: 'loadCharacterMap'; name: string }
  | { op: 'cryptoFunction'; name: string; args: Packed }
  | { op: 'cryptoMethod'; id: number; name: string; args: Packed }
  | (SlowUtility & { id: number })
  | { op: 'openDecoder'; label: string; fatal: boolean; ignoreBOM: boolean }
  | { op: 'decode'; id: number; encoding: string; fatal: boolean; ignoreBOM: boolean; base64: string; stream: boolean };

/** A request whose reply comes later, as a message with the request's id. */
export interface SlowUtility {
  op: 'subtle';
  name: string;
  args: Packed;
}

export interface UtilityReply {
  value?: unknown;
  error?: { name: string; message: string; code: string | undefined; isDomException: boolean };
}

/** The only function that the child process exposes to an isolate. */
export type Send = (kind: 'post' | 'call' | 'outcome' | 'utility', json: string) => string | undefined;

/** The only function that an isolate exposes to the child process. */
export type Receive = (kind: 'job' | 'browser' | 'http' | 'timer' | 'utility' | 'rejection', json: string) => void;
