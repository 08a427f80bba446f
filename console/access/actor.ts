import type { Actor } from '../../shared/client/index.ts';

export function actorName({ kind, name, keyId = 'a key' }: Actor): string {
  if (kind === 'key') return name || `key ${keyId}`;
  return kind === 'trigger' ? `the ${name} trigger` : `${name} (${kind === 'cli' ? 'command line' : 'coding agent'})`;
}
