import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { SourceProblem } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { pluralize } from '../format.ts';
import { useEditor } from './context.ts';

export function ProblemLines({
  problems,
  hasLines = false,
}: {
  problems: SourceProblem[];
  hasLines?: boolean;
}): ReactNode {
  return problems.map(({ line, severity, message }, index) => (
    <p key={index} className={`problem ${severity === 'error' ? 'wrong' : 'caution'}`}>
      <strong>
        {severity === 'error' ? 'Error' : 'Warning'}
        {hasLines && ` in line ${line}`}:
      </strong>{' '}
      {message}
    </p>
  ));
}

/** Such as "1 error, 2 warnings". */
export function countOf(problems: SourceProblem[]): string {
  return [...Map.groupBy(problems, ({ severity }) => severity)]
    .map(([severity, all]) => pluralize(all.length, severity))
    .sort((a, b) => Number(a.includes('warning')) - Number(b.includes('warning')))
    .join(', ');
}

/** Every problem of the workflow, each with links to where it can be mended. */
export function ProblemList(): ReactNode {
  const { workflow, source } = useEditor();
  if (source.problems.length === 0) return <p className="hint">There are none.</p>;
  return (
    <ul className="stack">
      {source.problems.map((problem, index) => {
        const { file, line, path } = problem;
        const node = workflow.graph.nodes.find(({ key }) => path[0] === 'nodes' && key === path[1]);
        return (
          <li key={index}>
            <ProblemLines problems={[problem]} />
            <p className="row">
              {node && <Link to={addresses.node(workflow.name, node.key)}>Open {node.name}</Link>}
              {source.files.includes(file) && (
                <Link to={addresses.files(workflow.name, { file, line })}>
                  {file}, line {line}
                </Link>
              )}
            </p>
          </li>
        );
      })}
    </ul>
  );
}
