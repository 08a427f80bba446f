import type { Call } from './route.ts';

/** Redirects to a short-lived URL for the blob, or returns that URL if the caller asked for no redirect. */
export async function downloadResponse(
  { links, query }: Call<{ redirect?: string | undefined }>,
  blobKey: string,
  fileName: string,
): Promise<Response> {
  const location = await links.forDownload(blobKey, fileName);
  if (query.redirect === 'false') return Response.json({ url: location });
  return new Response(null, { status: 302, headers: { location } });
}
