import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { cutText } from '../../core/text.ts';
import type { Ending } from '../../storage/run-items.ts';
import { profileName } from '../../workflow/parse/format.ts';
import type { EachNode } from '../../workflow/model/graph.ts';
import { expandName } from '../../workflow/expressions/templates.ts';
import type { Flow } from './flow.ts';
import { scopesFor } from '../scopes.ts';
import { stepErrorOf } from '../state/node-result.ts';

/** The profile of one item's branch, or else the ending of that branch. The other branches go on. */
export async function profileFor(
  parent: Flow,
  node: EachNode,
  template: string,
  item: Json,
): Promise<{ profile?: string; refusal?: Ending }> {
  const { profiles } = parent.workflow;
  try {
    const scopes = await scopesFor(parent, template);
    const profile = expandName('profile', template, { ...scopes, variables: { ...parent.data.variables, item } });
    const isListed = profiles.some((pattern) =>
      new RegExp(`^${pattern.split('*').map(RegExp.escape).join('.*')}$`).test(profile),
    );
    if (!profileName.safeParse(profile).success || !isListed) {
      throw new InputError(
        `The profile "${cutText(profile, 100)}" is not among the workflow's profiles (${profiles.join(', ')}). Correct the item, or the list.`,
      );
    }
    await parent.services.credentialsOf(profile, 'stored only');
    return { profile };
  } catch (thrown) {
    if (!(thrown instanceof InputError)) throw thrown;
    return { refusal: { status: 'failed', reason: 'invalid_input', error: stepErrorOf(parent, node, thrown) } };
  }
}
