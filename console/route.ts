// Every view has an address, after the #, so that one page serves them all.
import { useSyncExternalStore } from 'react';

export interface Route {
  path: string[];
  query: URLSearchParams;
}

export function href(path: string[], query: Record<string, string | number | undefined> = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === '' ? [] : [[name, String(value)]],
  );
  return `#/${path.map(encodeURIComponent).join('/')}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
}

export function go(address: string): void {
  location.hash = address;
}

function subscribe(onChange: () => void): () => void {
  addEventListener('hashchange', onChange);
  return () => removeEventListener('hashchange', onChange);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  const [path = '', query] = hash.slice(1).split('?');
  // Unlike decodeURIComponent, this takes a stray % as it is.
  const decode = (part: string): string =>
    new URLSearchParams(`p=${part.replace(/[+&]/g, encodeURIComponent)}`).get('p') ?? '';
  return { path: path.split('/').filter(Boolean).map(decode), query: new URLSearchParams(query) };
}
