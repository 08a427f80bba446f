// These controls retry a run's items, and settle one that is unknown.
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import type { Item, Run } from '../../shared/client/index.ts';
import { useCan } from '../access/use-access.ts';
import { addresses } from '../addresses.ts';
import { ConfirmButton } from '../confirm-button.tsx';
import { api } from '../connection.ts';
import { pluralize, shortId } from '../format.ts';
import { ErrorNotice } from '../parts.tsx';
import { useDownload } from '../runs/files.tsx';

export function RetryButton({ run: { id, ok, items, retries, isRehearsal } }: { run: Run }): ReactNode {
  const navigate = useNavigate();
  const count = items ? items.failed + items.pending : 0;
  if (ok === null || isRehearsal || !items || (retries ? items.failed : count) === 0) return null;
  return (
    <ConfirmButton
      runId={id}
      label={retries ? 'Retry freed items…' : 'Retry…'}
      title={retries ? 'Retry the freed items?' : `Retry ${pluralize(count, 'item')}?`}
      confirm="Retry"
      isPrimary={!retries}
      action={async () => navigate(addresses.run((await api().retry(id)).id))}
    >
      <p>
        A new run takes the {retries ? 'items that were freed since the last retry' : 'failed and pending items'}, and
        sends them with the workflow as it is now. Nothing else is sent again.
      </p>
      {items.unknown > 0 && (
        <p>It leaves out {pluralize(items.unknown, 'unknown item')}. To include one, free it first.</p>
      )}
    </ConfirmButton>
  );
}

export function SettleButtons({ runId, item: { index, line, key } }: { runId: string; item: Item }): ReactNode {
  const name = key === null ? `row ${line}` : `row ${line} (${key})`;
  if (!useCan('operate'))
    return (
      <p className="notice warn">
        This row may have reached the site, so it is not sent again until an operator has settled it.
      </p>
    );
  return (
    <div className="notice warn">
      <p>This row may have reached the site, so it is not sent again. Look it up there, and say what you found.</p>
      <div className="row">
        <ConfirmButton
          runId={runId}
          label="It is on the site…"
          title={`Mark ${name} as done?`}
          confirm="Mark as done"
          action={() => api().settleItem(runId, index, 'done')}
        >
          <p>
            The row counts as done{key !== null && ', and later runs skip it'}. If the site does not have it after all,
            it stays missing there.
          </p>
        </ConfirmButton>
        <ConfirmButton
          runId={runId}
          label="It is not on the site…"
          title={`Free ${name}?`}
          confirm="Free it"
          action={() => api().settleItem(runId, index, 'free')}
        >
          <p>
            The row counts as failed, and Retry {key !== null && 'or a later run '}sends it again. If the site has it
            after all, it will then be there twice.
          </p>
        </ConfirmButton>
      </div>
    </div>
  );
}

export function ResultsButtons({ run: { id, files } }: { run: Run }): ReactNode {
  const { mutate: download, error } = useDownload(id);
  return (
    <>
      {files
        .filter(({ path }) => /^results(-\d+)?( \(\d+\))?\.(csv|xlsx)$/.test(path))
        .map(({ path }) => (
          <button key={path} className="link" onClick={() => download(path)}>
            {path}
          </button>
        ))}
      <ErrorNotice error={error} />
    </>
  );
}

export function RunLink({ id, search }: { id: string; search?: string | undefined }): ReactNode {
  return <Link to={addresses.run(id, { search })}>run {shortId(id)}</Link>;
}

export function LinkedRuns({ run: { retryOf, retries = [] } }: { run: Run }): ReactNode {
  if (!retryOf && retries.length === 0) return null;
  return (
    <p className="notice">
      {retryOf && (
        <>
          This run retries the failed and pending items of <RunLink id={retryOf} />.{' '}
        </>
      )}
      {retries.map((id, at) => (
        <span key={id}>
          {at === 0 ? 'Its failed and pending items' : 'Items that were freed later'} went to <RunLink id={id} />.{' '}
        </span>
      ))}
    </p>
  );
}
