import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Workflow } from '../../shared/client/index.ts';
import { isObject } from '../format.ts';
import { Value, Values } from '../parts.tsx';
import { queries } from '../queries.ts';
import { flowName } from './names.ts';

/** Which lane or branch a page belongs to, and the values of its item, which a person may have to type. */
export function ItemInHand({
  runId,
  workflow,
  flow,
  questionId,
}: {
  runId: string;
  workflow: Workflow | undefined;
  flow: string;
  questionId: string;
}): ReactNode {
  const live = useQuery(queries.waitingFlow(runId, flow, questionId)).data;
  if (!live || (live.kind === 'root' && live.item === null)) return null;
  return (
    <section className="text-list">
      <h3>{flowName(workflow, live)}</h3>
      {live.item !== null && <Row runId={runId} index={live.item} />}
    </section>
  );
}

function Row({ runId, index }: { runId: string; index: number }): ReactNode {
  const row = useQuery(queries.item(runId, index)).data?.row;
  return row !== undefined && (isObject(row) ? <Values values={row} /> : <Value value={row} />);
}
