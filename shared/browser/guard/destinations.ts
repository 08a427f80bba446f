import { own } from '../../core/json.ts';
import {
  dialogUrls,
  focusedUrl,
  frameUrls,
  handleUrl,
  mainFrameOf,
  routedRequest,
} from '../../playwright/host/destinations.ts';
import type { Params } from './outgoing.ts';
import type { Destination } from './rules.ts';

/** The URLs that will see a call's values. Undefined stands for one that cannot be known. */
export async function destinationsOf(
  to: Exclude<Destination, 'element'> | undefined,
  { type, object }: { type: string; object: unknown },
  params: Params,
): Promise<(string | undefined)[]> {
  const address = typeof params.url === 'string' ? params.url : undefined;
  switch (to) {
    case 'address':
      return [address];
    case 'frame': {
      const urls = await frameUrls(type === 'Page' ? mainFrameOf(object) : object, params.selector);
      return address === undefined ? urls : [...urls, URL.parse(address, urls[0])?.href];
    }
    case 'handle':
      return [handleUrl(object)];
    case 'focus':
      return [await focusedUrl(object)];
    case 'route':
      return [address ?? routedRequest(object).url()];
    case 'dialog':
      return dialogUrls(object);
    case 'listed':
      // Cookies name a url, and HTTP credentials an origin. A cookie for a whole domain has no one origin.
      return [params.cookies ?? params.httpCredentials].flat().map((item) => {
        const url = own(item, 'url') ?? own(item, 'origin');
        return typeof url === 'string' ? url : undefined;
      });
    case undefined:
      return [undefined];
  }
}
