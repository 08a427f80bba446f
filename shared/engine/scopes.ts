import type { Json } from '../core/json.ts';
import { placeholdersIn, type Scopes } from '../workflow/expressions/templates.ts';
import type { Flow } from './step/flow.ts';

/** What the placeholders of `template` can name. Of the session, only what they do name is read. */
export async function scopesFor({ data, session }: Flow, template: Json): Promise<Scopes> {
  const paths = new Set(placeholdersIn(template));
  const keys = [...paths].filter((path) => path.startsWith('session.')).map((path) => path.slice('session.'.length));
  const named = await Promise.all(keys.map(async (key) => [key, await session.get(key)] as const));
  const found = paths.has('session') ? await session.all() : (Object.fromEntries(named) as Json);
  return { variables: data.variables, dictionary: data.dictionary, session: found };
}
