import { buffer } from 'node:stream/consumers';
import { StepwrightError } from '../core/errors.ts';
import { packBundle, unpackBundle, versionOf, type Bundle } from '../workflow/bundle/bundle.ts';
import type { Blobs } from './ports.ts';

export async function saveVersion(blobs: Blobs, bundle: Bundle): Promise<string> {
  const version = versionOf(bundle);
  if ((await blobs.sizeOf(`versions/${version}`)) === undefined)
    await blobs.put(`versions/${version}`, packBundle(bundle));
  return version;
}

export async function loadVersion(blobs: Blobs, version: string): Promise<Bundle> {
  const stream = await blobs.get(`versions/${version}`);
  if (stream) return unpackBundle(await buffer(stream));
  throw new StepwrightError('MissingVersionError', `The workflow version ${version} is no longer stored.`);
}
