import type { ReactNode } from 'react';

/** Calls or requests, one on each line. An empty list shows nothing. */
export function TextList({ title, lines }: { title: string; lines: string[] }): ReactNode {
  return (
    lines.length > 0 && (
      <section className="text-list">
        <h3>{title}</h3>
        <pre tabIndex={0}>{lines.join('\n')}</pre>
      </section>
    )
  );
}
