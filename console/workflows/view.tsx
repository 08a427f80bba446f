import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { NodeStats, Workflow } from '../../shared/client/index.ts';
import { addresses, usePathParam } from '../addresses.ts';
import { duration } from '../format.ts';
import { WorkflowGraph } from '../graph/graph.tsx';
import { KindBadge } from '../graph/node-card.tsx';
import { Heading, QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';
import { NodePanel } from './node-panel.tsx';

export function WorkflowView(): ReactNode {
  const name = usePathParam('workflow');
  const selected = usePathParam('node') || undefined;
  const query = useQuery(queries.workflow(name));
  const { data: recent } = useQuery(queries.stats(name));
  const stats = new Map(recent?.map((each) => [each.node, each]));

  return (
    <>
      <Heading breadcrumbs={[['Workflows', addresses.workflows]]} title={query.data?.title ?? name}>
        <Link className="button" to={addresses.runs({ workflow: name })}>
          Its runs
        </Link>
        <Link className="button primary" to={addresses.start(name)}>
          Start a run
        </Link>
      </Heading>
      <QueryResult query={query}>
        {(workflow) => {
          const node = workflow.graph.nodes.find(({ key }) => key === selected);
          return (
            <>
              {workflow.description && <p className="lead">{workflow.description}</p>}
              <div className="split">
                <WorkflowGraph
                  workflow={workflow}
                  focus={selected}
                  displayOf={({ key }) => ({
                    address: addresses.node(name, key),
                    note: noteOf(stats.get(key)),
                    state: key === selected ? 'selected' : '',
                  })}
                />
                {node ? (
                  <NodePanel key={node.key} workflow={workflow} node={node} />
                ) : (
                  <NodeTable workflow={workflow} stats={stats} />
                )}
              </div>
            </>
          );
        }}
      </QueryResult>
    </>
  );
}

function noteOf(stats: NodeStats | undefined): string {
  if (!stats) return '';
  return [
    duration(stats.medianMs),
    stats.failures > 0 && `${stats.failures} failed`,
    stats.fallbacks > 0 && `${stats.fallbacks} fell back`,
  ]
    .filter(Boolean)
    .join(' · ');
}

function NodeTable({ workflow, stats }: { workflow: Workflow; stats: Map<string, NodeStats> }): ReactNode {
  const count = (value: number | undefined, tone: string): ReactNode => (
    <td className={`number ${value ? tone : 'faint'}`}>{value ?? '–'}</td>
  );
  return (
    <section className="card panel flush" aria-label="Nodes">
      <table>
        <thead>
          <tr>
            <th>Node</th>
            <th className="number">Time</th>
            <th className="number">Failed</th>
            <th className="number">Fell back</th>
          </tr>
        </thead>
        <tbody>
          {workflow.graph.nodes.map((node) => {
            const recent = stats.get(node.key);
            return (
              <tr key={node.key}>
                <td>
                  <span className="row">
                    <Link to={addresses.node(workflow.name, node.key)}>{node.name}</Link>
                    <KindBadge node={node} />
                  </span>
                </td>
                <td className={`number ${recent ? '' : 'faint'}`}>{recent ? duration(recent.medianMs) : '–'}</td>
                {count(recent?.failures, 'wrong')}
                {count(recent?.fallbacks, 'caution')}
              </tr>
            );
          })}
        </tbody>
      </table>
      <p className="hint padded">
        {stats.size > 0
          ? 'Median times and counts are from the 20 newest runs.'
          : 'Times and counts appear after the first run.'}
      </p>
    </section>
  );
}
