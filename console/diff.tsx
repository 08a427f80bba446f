import type { ReactNode } from 'react';

/** Shows the lines of a unified diff in colour. */
export function Diff({ text }: { text: string }): ReactNode {
  return (
    <pre className="diff" tabIndex={0}>
      {text
        .trimEnd()
        .split('\n')
        .map((line, index) => (
          <span key={index} className={classOf(line)}>
            {line}
            {'\n'}
          </span>
        ))}
    </pre>
  );
}

function classOf(line: string): string {
  if (/^(\+\+\+ b\/|--- a\/|@@|=)/.test(line)) return 'faint';
  return line.startsWith('+') ? 'added' : line.startsWith('-') ? 'removed' : '';
}
