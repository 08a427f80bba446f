// Builds and reads the addresses after the #. The route table is in app.tsx.
import { createPath, useParams, type Path } from 'react-router';
import type { Status } from '../shared/client/index.ts';

type Search = Record<string, string | number | undefined>;

export type RunSearch = Partial<Record<'workflow' | 'search' | 'since' | 'until', string>> & {
  status?: Status;
  ok?: 'false';
};

function address(segments: string[], search: Search = {}): string {
  const given = Object.entries(search).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  const pathname = `/${segments.map(encodeURIComponent).join('/')}`;
  return createPath({ pathname, search: String(new URLSearchParams(given)) });
}

export const addresses = {
  workflows: '/workflows',
  profiles: '/profiles',
  profile: (name: string) => address(['profiles', name]),
  audit: (filter?: { action?: string; workflow?: string; run?: string }) => address(['audit'], filter),
  workflow: (name: string) => address(['workflows', name]),
  start: (name: string, search?: { again: string; only?: 'failed' }) => address(['workflows', name, 'start'], search),
  versions: (name: string, compared?: { from: string; to: string }) =>
    address(['workflows', name, 'versions'], compared),
  node: (name: string, key: string, search?: { show: 'repair' }) => address(['workflows', name, 'nodes', key], search),
  newNode: (name: string) => address(['workflows', name, 'new-node']),
  settings: (name: string) => address(['workflows', name, 'settings']),
  problems: (name: string) => address(['workflows', name, 'problems']),
  files: (name: string, place?: { file: string; line?: number }) => address(['workflows', name, 'files'], place),
  runs: (filter?: RunSearch) => address(['runs'], filter),
  run: (
    id: string,
    search?: { tab?: string; step?: number; status?: string; search?: string; item?: string; at?: string },
  ) => address(['runs', id], search),
};

/**
 * React Router does not decode a path that has a stray %, and reads a name's literal "%2F" as a slash.
 * So each % in a name is escaped once more before matching, and `usePathParam` undoes that.
 */
export function normalizeLocation(location: Path): Path {
  const [path = '', search = ''] = createPath(location).split('?');
  const segments = path.split('/').filter(Boolean).map(decodeLeniently);
  return { pathname: address(segments.map((segment) => segment.replaceAll('%', '%25'))), search, hash: '' };
}

export function usePathParam(name: 'workflow' | 'node' | 'run' | 'profile'): string {
  return useParams()[name]?.replaceAll('%25', '%') ?? '';
}

/** Unlike decodeURIComponent, this keeps a stray % and does not throw. */
function decodeLeniently(segment: string): string {
  return new URLSearchParams(`p=${segment.replace(/[+&]/g, encodeURIComponent)}`).get('p') ?? '';
}
