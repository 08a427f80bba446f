import { InputError } from '../shared/core/errors.ts';
import { bucketIn } from '../shared/workflow/model/destination.ts';
import type { FoundWorkflow } from '../shared/workflow/validate/find.ts';

/** The buckets that the workflows can deliver to. One whose name comes from a run's data can be any that the stack has. */
export function deliveriesOf(workflows: FoundWorkflow[], buckets: string[]): string[] {
  const named = workflows.flatMap(({ workflow: { name, deliver } }) => {
    if (deliver === undefined) return [];
    const bucket = bucketIn(deliver);
    if (bucket === undefined)
      throw new InputError(`${name} delivers to a folder, and a stack has none. Write s3://bucket/prefix.`);
    if (bucket.includes('${')) return buckets;
    if (buckets.includes(bucket)) return [bucket];
    throw new InputError(
      `${name} delivers to the bucket ${bucket}, which the stack may not write to. Add it to the construct's buckets.`,
    );
  });
  return [...new Set(named)];
}
