import { MIMEType, TextDecoder } from 'node:util';

const textTypes = /^text\/|[/+-](json|ndjson|xml|yaml|csv|javascript|urlencoded)$/;

/** Returns a decoder for a reply of this type. It throws at bytes that are not text, so nothing is lost unnoticed. */
export function decoderFor(contentType = ''): TextDecoder {
  try {
    const { essence, params } = new MIMEType(contentType);
    // Some servers name a charset for every reply, and Latin-1 would turn a zip file into text without an error.
    const charset = textTypes.test(essence) ? params.get('charset') : null;
    return new TextDecoder(charset ?? 'utf-8', { fatal: true });
  } catch {
    // The type is missing or malformed, or its charset is unknown.
    return new TextDecoder('utf-8', { fatal: true });
  }
}
