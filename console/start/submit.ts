// Starts the run that the form describes, with its files as they are now, unless there is a reason to ask first.
import { ApiError, type Upload, type Workflow } from '../../shared/client/index.ts';
import { api } from '../connection.ts';
import { isObject } from '../format.ts';
import { namedUploads, requestOf, type ChosenFile, type Draft } from './draft.ts';

export interface Start {
  /** A hash of what the run was given. */
  signature: string;
  id: string;
  at: string;
}

export interface Doubts {
  /** The run that this browser has started with the same inputs and files. */
  same: Start | undefined;
  /** The files that inputs name, and that the form lacks. */
  missing: string[];
}

const [rememberedStarts, rememberedMs] = [100, 7 * 86_400_000];

/** Returns the run's id, or else the doubts. `accepted` are those that the person has seen, or the run being repeated. */
export async function submit(
  workflow: Workflow,
  draft: Draft,
  accepted: { run?: string; missing?: boolean },
): Promise<string | Doubts> {
  const request = requestOf(workflow, draft);
  const files = await Promise.all(draft.files.map(readNow));
  const { rehearse = false, profile = workflow.profile, ...given } = request;
  const signature = await hashOf(
    JSON.stringify([workflow.name, profile, given, files.map(({ mark }) => mark).sort()], sortKeys),
  );

  const same = rehearse ? undefined : recentStarts().find((start) => start.signature === signature);
  const missing = namedUploads(workflow, draft).flatMap(({ name, isMissing }) => (isMissing && name) || []);
  if ((same && same.id !== accepted.run) || (missing.length > 0 && !accepted.missing)) return { same, missing };

  const uploads: string[] = [];
  for (const { mark, upload } of files) {
    const id = typeof upload === 'string' ? upload : (draft.uploaded.get(mark) ?? (await api().upload(upload)));
    draft.uploaded.set(mark, id);
    uploads.push(id);
  }
  const idempotencyKey = await hashOf(JSON.stringify([draft.attempt, request, uploads]));
  const { id, createdAt: at } = await api()
    .start(workflow.name, { ...request, uploads, idempotencyKey })
    .catch((error: unknown) => {
      // An upload expires, and belongs to its key.
      if (error instanceof ApiError && error.errors.some(({ path }) => path.startsWith('uploads')))
        draft.uploaded.clear();
      throw error;
    });
  if (!rehearse)
    localStorage.setItem(
      'starts',
      JSON.stringify([{ signature, id, at }, ...recentStarts()].slice(0, rememberedStarts)),
    );
  return id;
}

function recentStarts(): Start[] {
  const starts = JSON.parse(localStorage.getItem('starts') ?? '[]') as Start[];
  return starts.filter(({ at }) => Date.parse(at) > Date.now() - rememberedMs);
}

/**
 * Chromium refuses to read a chosen file that has changed since. A form that is given the file under a name makes a
 * copy, which reads the disk anew. That works only while nothing has asked for the chosen file's size or date.
 */
async function readNow({ name, source }: ChosenFile): Promise<{ mark: string; upload: Upload | string }> {
  if (typeof source === 'string') return { mark: source, upload: source };
  const form = new FormData();
  form.set('file', source, name);
  const content = await new Response(form).formData().then(
    (read) => read.get('file') as File,
    (cause: unknown) => {
      throw new Error(`${name} cannot be read. It has changed or moved since you chose it. Choose it again.`, {
        cause,
      });
    },
  );
  return { mark: `${name} ${await hashOf(content)}`, upload: { name, content } };
}

async function hashOf(content: Blob | string): Promise<string> {
  const hash = await crypto.subtle.digest('SHA-256', await new Blob([content]).arrayBuffer());
  return btoa(String.fromCharCode(...new Uint8Array(hash)));
}

function sortKeys(_key: string, value: Parameters<typeof isObject>[0]): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
