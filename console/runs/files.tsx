import type { UseMutationResult } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { Run } from '../../shared/client/index.ts';
import { useCan } from '../access/use-access.ts';
import { api } from '../connection.ts';
import { size } from '../format.ts';
import { useSingleMutation } from '../hooks.ts';
import { Empty, ErrorNotice } from '../parts.tsx';

const pageSize = 200;
/** A trace is not masked, so the server gives it only to an admin. */
const tracePath = /^trace( \(\d+\))?\.zip$/;

/** A file's address expires soon, so it is requested on the click. The server sends the file as an attachment. */
export function useDownload(runId: string): UseMutationResult<void, Error, string> {
  return useSingleMutation({ mutationFn: async (path: string) => location.assign(await api().fileUrl(runId, path)) });
}

export function FileList({ run: { id, files } }: { run: Run }): ReactNode {
  const [count, setCount] = useState(pageSize);
  const { mutate: download, error } = useDownload(id);
  const canReadTraces = useCan('traces');
  if (files.length === 0)
    return <Empty title="There are no files.">Downloads, and pictures of failed steps, show here.</Empty>;
  return (
    <>
      <ErrorNotice error={error} />
      <table>
        <thead>
          <tr>
            <th>File</th>
            <th className="number">Size</th>
          </tr>
        </thead>
        <tbody>
          {files.slice(0, count).map((file) => (
            <tr key={file.path}>
              <td>
                {tracePath.test(file.path) && !canReadTraces ? (
                  file.path
                ) : (
                  <button className="link" onClick={() => download(file.path)}>
                    {file.path}
                  </button>
                )}
              </td>
              <td className="number">{size(file.size)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {files.length > count && (
        <p className="padded">
          <button onClick={() => setCount(count + pageSize)}>Show more</button>
        </p>
      )}
    </>
  );
}
