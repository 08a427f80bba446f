import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { ItemCounts, ItemFilter, Run } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { inBrief } from '../format.ts';
import { Empty, QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';
import { ItemBadge } from './counts.tsx';
import { useLiveItems } from './use-live-items.ts';

const pageSize = 50;

export function ItemTable({
  run,
  counts,
  filter,
  opened,
}: {
  run: Run;
  counts: ItemCounts;
  filter: ItemFilter;
  opened: number | undefined;
}): ReactNode {
  const isFiltered = filter.status !== undefined || filter.search !== undefined;
  const [page, setPage] = useState(isFiltered ? 0 : Math.floor((opened ?? 0) / pageSize));
  // Where a page of a filtered list starts is known only from the page before it.
  const [starts, setStarts] = useState([0]);
  const from = isFiltered ? starts[page] : page * pageSize;
  const total = filter.search === undefined ? (counts[filter.status ?? 'total'] ?? 0) : undefined;
  // The one extra item shows whether there are more.
  const query = useQuery({
    ...queries.items(run.id, { ...filter, from }, pageSize + 1),
    placeholderData: keepPreviousData,
  });
  useLiveItems(query, run);

  const next = query.data?.at(pageSize)?.index;
  const jump = (label: string, to: number, isPossible: boolean): ReactNode => (
    <button
      className="quiet"
      disabled={!isPossible}
      onClick={() => {
        if (query.isPlaceholderData) return;
        if (isFiltered && to > page && next !== undefined) setStarts([...starts.slice(0, to), next]);
        setPage(to);
      }}
    >
      {label}
    </button>
  );
  return (
    <QueryResult query={query}>
      {(found) => {
        const items = found.slice(0, pageSize);
        const hasSeveralBatches = items.some(({ node }) => node !== items[0]?.node);
        const [first, last] = [page * pageSize + 1, page * pageSize + items.length];
        return (
          <>
            {(page > 0 || next !== undefined) && (
              <div className="row spread pager">
                <span className="hint">
                  {items.length > 0 && `${first.toLocaleString()} to ${last.toLocaleString()}`}
                  {items.length > 0 && total !== undefined && ` of ${total.toLocaleString()}`}
                </span>
                <span>
                  {jump('First', 0, page > 0)}
                  {jump('Earlier', page - 1, page > 0)}
                  {jump('Later', page + 1, next !== undefined)}
                  {!isFiltered && jump('Last', Math.ceil(counts.total / pageSize) - 1, next !== undefined)}
                </span>
              </div>
            )}
            {items.length === 0 ? (
              <Empty title={isFiltered ? 'No item matches.' : 'There are no items.'}>
                {isFiltered ? <Link to={addresses.run(run.id)}>Show all items</Link> : 'The input had no rows.'}
              </Empty>
            ) : (
              <table className="items" aria-busy={query.isPlaceholderData}>
                <thead>
                  <tr>
                    <th className="number">Row</th>
                    <th>Item</th>
                    <th>Status</th>
                    <th className="wide">Reason or result</th>
                  </tr>
                </thead>
                <tbody>
                  {items.map(({ index, node, line, key, row, status, reason, result }) => (
                    <tr key={index} className={index === opened ? 'opened' : undefined}>
                      <td className="number">{line}</td>
                      <td>
                        <Link
                          className="clamped"
                          to={addresses.run(run.id, { ...filter, item: String(index) })}
                          aria-current={index === opened ? 'true' : undefined}
                        >
                          {key ?? (inBrief(row) || `Row ${line}`)}
                        </Link>
                        {hasSeveralBatches && <small>{node}</small>}
                      </td>
                      <td>
                        <ItemBadge status={status} />
                      </td>
                      <td className="wide">
                        <span className={`clamped ${reason === null ? 'faint' : ''}`}>{reason ?? inBrief(result)}</span>
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
            )}
          </>
        );
      }}
    </QueryResult>
  );
}
