import { useEffect, useState, type ReactNode } from 'react';
import { Link, useNavigate, useSearchParams } from 'react-router';
import type { ItemCounts, Run, Workflow } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { Empty } from '../parts.tsx';
import { ResultsButtons } from './actions.tsx';
import { CountBar, itemStatuses, itemTones } from './counts.tsx';
import { ItemDetails } from './details.tsx';
import { ItemTable } from './table.tsx';

const typingPauseMs = 250;

export function ItemsTab({
  run,
  counts,
  workflow,
  tabs,
}: {
  run: Run;
  counts: ItemCounts;
  workflow: Workflow | undefined;
  tabs: ReactNode;
}): ReactNode {
  const [params] = useSearchParams();
  const filter = {
    status: itemStatuses.find((status) => status === params.get('status')),
    search: params.get('search') ?? undefined,
  };
  const opened = /^\d+$/.test(params.get('item') ?? '') ? Number(params.get('item')) : undefined;
  return (
    <div className="split with-items">
      <section className="card panel flush" aria-label="The run">
        {tabs}
        <div className="padded stack">
          <CountBar counts={counts} />
          <div className="row spread">
            <nav className="row filters" aria-label="Status of the items">
              {[undefined, ...itemStatuses]
                .filter((status) => !status || (counts[status] ?? 0) > 0 || status === filter.status)
                .map((status) => (
                  <Link
                    key={status ?? 'all'}
                    className={status ? itemTones[status] : 'plain'}
                    to={addresses.run(run.id, { ...filter, status })}
                    aria-current={status === filter.status ? 'true' : undefined}
                  >
                    <b>{(counts[status ?? 'total'] ?? 0).toLocaleString()}</b> {status ?? 'in all'}
                  </Link>
                ))}
            </nav>
            <div className="row">
              <SearchBox
                text={filter.search ?? ''}
                addressOf={(search) => addresses.run(run.id, { ...filter, search })}
              />
              <ResultsButtons run={run} />
            </div>
          </div>
        </div>
        <ItemTable key={JSON.stringify(filter)} {...{ run, counts, filter, opened }} />
      </section>
      {opened === undefined ? (
        <section className="card panel unchosen" aria-label="The item">
          <Empty title="Choose a row.">Its values, result, steps and screenshots show here.</Empty>
        </section>
      ) : (
        <ItemDetails key={opened} {...{ run, workflow }} index={opened} closeAt={addresses.run(run.id, filter)} />
      )}
    </div>
  );
}

function SearchBox({ text, addressOf }: { text: string; addressOf: (text: string) => string }): ReactNode {
  const navigate = useNavigate();
  // The address has the search, and the box differs from it only while someone is typing.
  const [typed, setTyped] = useState<string>();
  if (typed === text) setTyped(undefined);
  const address = typed === undefined ? undefined : addressOf(typed);
  useEffect(() => {
    if (address === undefined) return undefined;
    const timer = setTimeout(() => void navigate(address, { replace: true }), typingPauseMs);
    return () => clearTimeout(timer);
  }, [address, navigate]);
  return (
    <input
      type="search"
      aria-label="Search the items"
      placeholder="Search"
      maxLength={200}
      value={typed ?? text}
      onChange={({ target }) => setTyped(target.value)}
    />
  );
}
