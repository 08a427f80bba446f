// The filters of the run list. They are kept in the address.
import { useQuery } from '@tanstack/react-query';
import { useEffect, useState, type ComponentProps, type ReactNode } from 'react';
import { useNavigate, useSearchParams } from 'react-router';
import type { RunFilter, Status } from '../../shared/client/index.ts';
import { addresses, type RunSearch } from '../addresses.ts';
import { Options } from '../parts.tsx';
import { queries } from '../queries.ts';

const statuses: Status[] = ['queued', 'running', 'waiting', 'completed', 'failed', 'cancelled'];
const typingPauseMs = 300;

function useRunSearch(): RunSearch {
  const [search] = useSearchParams();
  const [workflow, words, since, until] = ['workflow', 'search', 'since', 'until'].map(
    (name) => search.get(name) || undefined,
  );
  const status = statuses.find((each) => each === search.get('status'));
  return { workflow, status, ok: search.get('ok') === 'false' ? 'false' : undefined, search: words, since, until };
}

/** The dates are days in the viewer's time zone, as the list shows them. The server refuses any other text. */
export function useRunFilter(): RunFilter {
  const { ok, since, until, ...rest } = useRunSearch();
  const timeOf = (day: string, time: string): string => {
    const date = new Date(`${day}T${time}`);
    return Number.isNaN(date.getTime()) ? day : date.toISOString();
  };
  return {
    ...rest,
    ok: ok && false,
    since: since && timeOf(since, '00:00:00'),
    until: until && timeOf(until, '23:59:59.999'),
  };
}

export function RunFilters(): ReactNode {
  const chosen = useRunSearch();
  const navigate = useNavigate();
  const { data: workflows = [] } = useQuery(queries.workflows());
  // Each key that is typed would otherwise be a step for Back.
  const choose = (name: keyof RunSearch, value: string, isTyped = false): void =>
    void navigate(addresses.runs({ ...chosen, [name]: value }), { replace: isTyped && chosen[name] !== undefined });
  const picker = (name: 'workflow' | 'status', label: string, allLabel: string, options: string[]): ReactNode => (
    <select aria-label={label} value={chosen[name] ?? ''} onChange={({ target }) => choose(name, target.value)}>
      <option value="">{allLabel}</option>
      <Options values={[...new Set([...options, chosen[name] ?? ''])].filter(Boolean)} />
    </select>
  );
  const day = (name: 'since' | 'until', label: string): ReactNode => (
    <label className="row">
      {label}
      <PausingInput type="date" max="9999-12-31" value={chosen[name]} onPause={(value) => choose(name, value, true)} />
    </label>
  );
  return (
    <div className="row run-filters" role="search">
      <PausingInput
        type="search"
        aria-label="Search the runs"
        placeholder="Search by id, input or file name"
        value={chosen.search}
        onPause={(value) => choose('search', value, true)}
      />
      {picker(
        'workflow',
        'Workflow',
        'All workflows',
        workflows.map(({ name }) => name),
      )}
      {picker('status', 'Status', 'Any status', statuses)}
      {day('since', 'From')}
      {day('until', 'Until')}
      <label className="row">
        <input
          type="checkbox"
          checked={chosen.ok !== undefined}
          onChange={({ target }) => choose('ok', target.checked ? 'false' : '')}
        />
        Needs attention
      </label>
    </div>
  );
}

/** Reports its text once the typing pauses. */
function PausingInput({
  value = '',
  onPause,
  ...attributes
}: { value: string | undefined; onPause: (value: string) => void } & Pick<
  ComponentProps<'input'>,
  'type' | 'max' | 'placeholder' | 'aria-label'
>): ReactNode {
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(() => {
      onPause(typed);
      setTyped(undefined);
    }, typingPauseMs);
    return () => clearTimeout(timer);
  }, [typed, onPause]);
  return <input {...attributes} value={typed ?? value} onChange={({ target }) => setTyped(target.value)} />;
}
