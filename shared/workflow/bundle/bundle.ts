import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { InputError } from '../../core/errors.ts';

/** All the files of one version of a workflow. A run keeps the bundle that it started with. */
export interface Bundle {
  name: string;
  /** Each key is a path relative to the workflow's folder, with forward slashes. */
  files: Map<string, Buffer>;
}

export const workflowFileNames = ['workflow.yaml', 'workflow.yml', 'workflow.json'];

export function isKeenProject({ files }: Pick<Bundle, 'files'>): boolean {
  return (
    !workflowFileNames.some((name) => files.has(name)) && files.keys().some((file) => file.startsWith('src/flows/'))
  );
}

export function workflowFileOf({ name, files }: Bundle): [string, Buffer] {
  const [found, second] = [...files].filter(([file]) => workflowFileNames.includes(file));
  if (!found) {
    throw new InputError(
      `The folder ${name} has no workflow.yaml. Pass a workflow's folder, or create one with "init".`,
    );
  }
  if (second) throw new InputError(`The folder ${name} has both ${found[0]} and ${second[0]}. Keep one.`);
  return found;
}

export function versionOf({ name, files }: Bundle): string {
  const hash = createHash('sha256').update(`${name}\0`);
  for (const [file, content] of [...files].sort(([a], [b]) => (a < b ? -1 : 1))) {
    hash.update(`${file}\0${content.length}\0`).update(content);
  }
  return hash.digest('hex').slice(0, 32);
}

interface Packed {
  format: 1;
  name: string;
  files: [string, string][];
}

export function packBundle({ name, files }: Bundle): Buffer {
  const packed: Packed = { format: 1, name, files: [...files].map(([file, data]) => [file, data.toString('base64')]) };
  return gzipSync(JSON.stringify(packed), { level: 1 });
}

export function unpackBundle(bytes: Buffer): Bundle {
  const { name, files } = JSON.parse(gunzipSync(bytes).toString()) as Packed;
  return { name, files: new Map(files.map(([file, data]) => [file, Buffer.from(data, 'base64')])) };
}
