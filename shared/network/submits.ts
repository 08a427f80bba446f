// A submit is a request that can change something.
export function isSafeMethod(method: string): boolean {
  return ['GET', 'HEAD', 'OPTIONS'].includes(method);
}

export interface Submit {
  method: string;
  url: string;
}

export const gotNoReply = 'got no reply, so its outcome is unknown';

/** The query is left out, because it may be long or private. */
export function describeNoReply({ method, url }: Submit): string {
  const { origin, pathname } = new URL(url);
  return `${method} ${origin}${pathname} ${gotNoReply}. Check on the site what it did before you send it again.`;
}
