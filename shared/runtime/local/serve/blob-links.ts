// The local equivalent of presigned URLs. Each URL holds its permission, encrypted with the data folder's key.
import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import { create as attachment } from 'content-disposition';
import type { Hono } from 'hono';
import { HttpError } from '../../../api/problems.ts';
import { formatCount, limits } from '../../../core/limits.ts';
import type { Links } from '../../../runs/service.ts';
import type { Home } from '../home.ts';

interface Grant {
  blobKey: string;
  expiresAt: number;
  name?: string;
  size?: number;
}

type Use = keyof typeof limits.signedUrlSeconds;

export function localLinks({ cipher, storage: { clock } }: Home, request: Request): Links {
  const urlFor = (use: Use, grant: Omit<Grant, 'expiresAt'>): string => {
    const expiresAt = clock.now() + limits.signedUrlSeconds[use] * 1000;
    const sealed = cipher.seal({ ...grant, expiresAt }, `a link to ${use}`);
    return new URL(`/blobs/${sealed}`, request.url).href;
  };
  return {
    forUpload: async (blobKey, size) => ({ url: urlFor('upload', { blobKey, size }), headers: {} }),
    forDownload: async (blobKey, name) => urlFor('download', { blobKey, name }),
  };
}

export function serveBlobs(app: Hono, { cipher, storage: { blobs, clock } }: Home): void {
  const grantOf = (use: Use, sealed: string): Grant => {
    try {
      const grant = cipher.open<Grant>(sealed, `a link to ${use}`);
      if (grant.expiresAt > clock.now()) return grant;
    } catch {
      // An invalid link gets the same error as an expired one.
    }
    throw new HttpError(403, 'This link is not valid, or has expired. Ask the API for another.');
  };

  app.put('/blobs/:grant', async ({ req }) => {
    const { blobKey, size = 0 } = grantOf('upload', req.param('grant'));
    if (req.header('content-length') !== String(size))
      throw new HttpError(403, `This link accepts exactly ${formatCount(size)} bytes. Set Content-Length to match.`);
    await blobs.put(blobKey, req.raw.body ? Readable.fromWeb(req.raw.body as ReadableStream) : Buffer.alloc(0));
    return new Response(null);
  });

  app.get('/blobs/:grant', async ({ req }) => {
    const { blobKey, name } = grantOf('download', req.param('grant'));
    const [size, content] = [await blobs.sizeOf(blobKey), await blobs.get(blobKey)];
    if (!content) throw new HttpError(404, 'The file has been deleted.');
    const headers = {
      'content-type': 'application/octet-stream',
      'content-length': String(size),
      'content-disposition': attachment(name),
      'x-content-type-options': 'nosniff',
    };
    return new Response(Readable.toWeb(content) as BodyInit, { headers });
  });
}
