import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { Workflow } from '../../shared/client/index.ts';
import { IfAllowed } from '../access/guards.tsx';
import { api } from '../connection.ts';
import { useSingleMutation } from '../hooks.ts';
import { Empty, ErrorNotice, QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';
import { flowName } from './names.ts';
import { PageFrame } from './page-frame.tsx';
import { useScreen } from './use-screen.ts';
import { useTabVisible } from './use-tab-visible.ts';

/** A running run's page, and the button that pauses it for a person. It asks for nothing until it is opened. */
export function LiveView({ runId, workflow }: { runId: string; workflow: Workflow | undefined }): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  const [chosen, setChosen] = useState<string>();
  const isVisible = useTabVisible();
  const query = useQuery({ ...queries.liveFlows(runId), enabled: isOpen && isVisible });
  const flows = query.data ?? [];
  const shown = flows.find(({ flow }) => flow === chosen) ?? flows[0];

  const pause = useSingleMutation({
    async mutationFn(withdraw: boolean) {
      const wasOpen = isOpen;
      setIsOpen(true);
      const [first, another] = wasOpen ? [shown] : await api().liveFlows(runId);
      if (another) throw new Error('Several pages are open. Choose one, and then press Take over.');
      await api().pause(runId, { flow: first?.flow, withdraw });
      await query.refetch();
      return !withdraw;
    },
  });
  // A run that sleeps has no flow in the list, and is paused when it wakes.
  const isPausing = shown?.isPausing ?? pause.data ?? false;

  return (
    <section className={isOpen ? 'card live' : 'live'} aria-label="Live view">
      <div className="row">
        <button aria-expanded={isOpen} onClick={() => setIsOpen(!isOpen)}>
          {isOpen ? 'Stop watching' : 'Watch live'}
        </button>
        <IfAllowed permission="operate">
          <button onClick={() => pause.mutate(isPausing)}>{isPausing ? 'Do not pause' : 'Take over'}</button>
        </IfAllowed>
        {isOpen && flows.length > 1 && (
          <select aria-label="Lane or branch" value={shown?.flow} onChange={({ target }) => setChosen(target.value)}>
            {flows.map((flow) => (
              <option key={flow.flow} value={flow.flow}>
                {flowName(workflow, flow)}
                {flow.isPausing && ' (pausing)'}
              </option>
            ))}
          </select>
        )}
        {isOpen && shown && flows.length === 1 && <span className="faint">{flowName(workflow, shown)}</span>}
        <span role="status">{isPausing && <span className="badge dot busy">Pausing before the next step…</span>}</span>
      </div>
      <ErrorNotice error={isOpen && pause.error} />
      {isOpen && (
        <QueryResult query={query}>
          {() =>
            shown ? (
              <WatchedPage key={shown.flow} runId={runId} flow={shown.flow} />
            ) : (
              <Empty title="No page is open.">Nothing is working on this run at the moment.</Empty>
            )
          }
        </QueryResult>
      )}
    </section>
  );
}

function WatchedPage({ runId, flow }: { runId: string; flow: string }): ReactNode {
  return <PageFrame watched={useScreen(runId, flow)} />;
}
