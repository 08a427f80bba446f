import { useState, type ReactNode } from 'react';
import type { Run } from '../../shared/client/index.ts';
import { size } from '../format.ts';
import { useAction } from '../hooks.ts';
import { Empty, Problem } from '../parts.tsx';

const pageSize = 200;

export function FileList({ run: { id, files } }: { run: Run }): ReactNode {
  const { run, error } = useAction();
  const [count, setCount] = useState(pageSize);
  // The address is short-lived, so it is asked for at the click. It is served as an attachment.
  const download = (path: string): void => run(async (client) => location.assign(await client.fileUrl(id, path)));
  if (files.length === 0)
    return <Empty title="There are no files.">Downloads, and pictures of failed steps, show here.</Empty>;
  return (
    <>
      <Problem error={error} />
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
                <button className="link" onClick={() => download(file.path)}>
                  {file.path}
                </button>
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
