// The `deliver` setting names the bucket or folder that a run's downloads are copied to.
import { InputError } from '../../core/errors.ts';
import { expandName, type Scopes } from '../expressions/templates.ts';

export type Destination = { bucket: string; prefix: string } | { folder: string };

const s3Url = /^s3:\/\/([^/]+)\/?(.*)$/s;

export function checkDestination(template: string): void {
  const fixed = template.split('${')[0] ?? '';
  if (s3Url.test(template)) return;
  if (template.includes('://')) throw new InputError('deliver must be s3://bucket/prefix, or a folder.');
  if (fixed !== template && !/[^/\\.][/\\]/.test(fixed)) {
    throw new InputError(
      'Data could choose any folder, because deliver starts with a placeholder. Start with a fixed folder, such as results/${variables.day}.',
    );
  }
}

/** Returns the bucket's name with its placeholders unexpanded, or undefined if the destination is a folder. */
export function bucketIn(template: string): string | undefined {
  return s3Url.exec(template)?.[1];
}

export function destinationOf(template: string, scopes: Scopes): Destination {
  const text = expandName('deliver', template, scopes);
  const parentSteps = (path: string): number => path.split(/[/\\]/).filter((name) => name === '..').length;
  if (parentSteps(text) > parentSteps(template))
    throw new InputError(`Once expanded, deliver leaves its folder: ${text}`);
  if (bucketIn(template) === undefined) return { folder: text };
  const [, bucket, prefix = ''] = s3Url.exec(text) ?? [];
  if (bucket === undefined) throw new InputError(`Once expanded, deliver names no bucket: ${text}`);
  return { bucket, prefix: prefix.replace(/[^/]$/, '$&/') };
}
