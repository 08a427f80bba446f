import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { NodeStats, Workflow } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { duration, pluralize } from '../format.ts';
import { KindBadge, type NodeDisplay } from '../graph/node-card.tsx';
import { ErrorNotice } from '../parts.tsx';
import { queries } from '../queries.ts';

type CardFigures = Pick<NodeDisplay, 'note' | 'warnings'>;

/** Returns a function that gives the figures for a node's card. */
export function useCardFigures(workflow: string): (node: string) => CardFigures {
  const { data } = useQuery(queries.stats(workflow));
  const byNode = new Map(data?.map((stats) => [stats.node, cardFiguresOf(stats)]));
  return (node) => byNode.get(node) ?? { note: '' };
}

function cardFiguresOf({ steps, failures, fallbacks, medianMs }: NodeStats): CardFigures {
  const share = (count: number): string => `${count.toLocaleString()} of ${steps.toLocaleString()}`;
  return {
    note: `${pluralize(steps, 'step')} · ${duration(medianMs)}`,
    warnings: [
      ...(failures > 0 ? [{ text: `${share(failures)} failed`, tone: 'wrong' as const }] : []),
      ...(fallbacks > 0 ? [{ text: `${share(fallbacks)} fell back`, tone: 'caution' as const }] : []),
    ],
  };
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
