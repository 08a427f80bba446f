import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { NodeStats, Workflow } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { duration } from '../format.ts';
import { KindBadge } from '../graph/node-card.tsx';
import { ErrorNotice } from '../parts.tsx';
import { queries } from '../queries.ts';

/** Returns a function that gives the note for a node's card. */
export function useNodeNotes(workflow: string): (node: string) => string {
  const { data } = useQuery(queries.stats(workflow));
  const byNode = new Map(data?.map((stats) => [stats.node, stats]));
  return (node) => noteOf(byNode.get(node));
}

function noteOf(stats: NodeStats | undefined): string {
  if (!stats) return '';
  const { steps, failures, fallbacks, medianMs } = stats;
  const total = steps.toLocaleString();
  if (failures > 0 && fallbacks > 0)
    return `${failures.toLocaleString()} failed, ${fallbacks.toLocaleString()} fell back of ${total}`;
  if (failures > 0) return `${failures.toLocaleString()} of ${total} failed`;
  if (fallbacks > 0) return `${fallbacks.toLocaleString()} of ${total} fell back`;
  return `${total}× · ${duration(medianMs)}`;
}

export function NodeTable({ workflow }: { workflow: Workflow }): ReactNode {
  const { data, error, refetch } = useQuery(queries.stats(workflow.name));
  const byNode = new Map(data?.map((stats) => [stats.node, stats]));
  const count = (value: number | undefined, tone = ''): ReactNode => (
    <td className={`number ${value ? tone : 'faint'}`}>{value?.toLocaleString() ?? '–'}</td>
  );
  return (
    <section className="card panel flush" aria-label="Nodes">
      {error && (
        <div className="padded">
          <ErrorNotice error={error}>
            <button onClick={() => void refetch()}>Load the figures again</button>
          </ErrorNotice>
        </div>
      )}
      <table>
        <thead>
          <tr>
            <th>Node</th>
            <th className="number">Steps</th>
            <th className="number">Time</th>
            <th className="number">Failed</th>
            <th className="number">Fell back</th>
          </tr>
        </thead>
        <tbody>
          {workflow.graph.nodes.map((node) => {
            const stats = byNode.get(node.key);
            return (
              <tr key={node.key}>
                <td>
                  <span className="row">
                    <Link to={addresses.node(workflow.name, node.key)}>{node.name}</Link>
                    <KindBadge node={node} />
                  </span>
                </td>
                {count(stats?.steps)}
                <td className={`number ${stats ? '' : 'faint'}`}>{stats ? duration(stats.medianMs) : '–'}</td>
                {count(stats?.failures, 'wrong')}
                {count(stats?.fallbacks, 'caution')}
              </tr>
            );
          })}
        </tbody>
      </table>
      {data && (
        <p className="hint padded">
          {data.length > 0
            ? 'Median times and counts are from the 20 newest runs.'
            : 'Times and counts appear after the first run.'}
        </p>
      )}
    </section>
  );
}
