import type { ReactNode } from 'react';
import type { NodeStats, WorkflowNode } from '../../shared/client/index.ts';
import { duration } from '../format.ts';
import { WorkflowGraph } from '../graph/graph.tsx';
import { KindBadge } from '../graph/node-card.tsx';
import { useLoaded } from '../hooks.ts';
import { Await, Heading } from '../parts.tsx';
import { href } from '../route.ts';
import { NodePanel } from './node-panel.tsx';

export function WorkflowView({ name, selected }: { name: string; selected: string | undefined }): ReactNode {
  const loaded = useLoaded(name, (client) => client.workflow(name));
  const { data: recent } = useLoaded(name, (client) => client.stats(name));
  const stats = new Map(recent?.map((each) => [each.node, each]));
  const addressOf = (key: string): string => href(['workflows', name, 'nodes', key]);

  return (
    <>
      <Heading trail={[['Workflows', href(['workflows'])]]} title={loaded.data?.title ?? name}>
        <a className="button" href={href(['runs'], { workflow: name })}>
          Its runs
        </a>
        <a className="button primary" href={href(['workflows', name, 'start'])}>
          Start a run
        </a>
      </Heading>
      <Await loaded={loaded}>
        {(workflow) => {
          const node = workflow.graph.nodes.find(({ key }) => key === selected);
          return (
            <>
              {workflow.description && <p className="lead">{workflow.description}</p>}
              <div className="split">
                <WorkflowGraph
                  workflow={workflow}
                  focus={selected}
                  lookOf={({ key }) => ({
                    href: addressOf(key),
                    note: noteOf(stats.get(key)),
                    state: key === selected ? 'selected' : '',
                  })}
                />
                {node ? (
                  <NodePanel key={node.key} workflow={workflow} node={node} onChanged={loaded.reload} />
                ) : (
                  <NodeTable nodes={workflow.graph.nodes} stats={stats} addressOf={addressOf} />
                )}
              </div>
            </>
          );
        }}
      </Await>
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

function NodeTable({
  nodes,
  stats,
  addressOf,
}: {
  nodes: WorkflowNode[];
  stats: Map<string, NodeStats>;
  addressOf: (key: string) => string;
}): ReactNode {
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
          {nodes.map((node) => {
            const recent = stats.get(node.key);
            return (
              <tr key={node.key}>
                <td>
                  <span className="row">
                    <a href={addressOf(node.key)}>{node.name}</a>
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
          ? 'The median time, and counts, in the 20 newest runs.'
          : 'Times and counts come with the first run.'}
      </p>
    </section>
  );
}
