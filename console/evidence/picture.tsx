import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, messageOf } from '../connection.ts';

/** The strip and the large picture share a link, and so one download. A link lasts five minutes. */
const linkKeptMs = 60_000;

export function Picture({ runId, file, alt }: { runId: string; file: string; alt: string }): ReactNode {
  const { data: src, error } = useQuery({
    queryKey: ['evidenceUrl', runId, file],
    queryFn: ({ signal }) => api(signal).evidenceUrl(runId, file),
    staleTime: linkKeptMs,
    gcTime: linkKeptMs,
  });
  if (src) return <img key={file} src={src} alt={alt} />;
  return error && alt && <p className="wrong padded">{messageOf(error)}</p>;
}
