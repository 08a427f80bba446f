import { useQuery } from '@tanstack/react-query';
import { useEffect, useState, type ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import type { Question, RecordingDraft } from '../../shared/client/index.ts';
import { usePathParam } from '../addresses.ts';
import { setKey } from '../connection.ts';
import { useHold } from '../live/use-hold.ts';
import { Empty, Heading, QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';
import { Recorder } from './recorder.tsx';
import { Advice } from './save-dialog.tsx';

/** The link that `record` prints has its key, which is taken out of the address at once. */
export function useKeyFromLink(isRecordView: boolean): void {
  const [search, setSearch] = useSearchParams();
  const key = isRecordView ? search.get('key') : null;
  useEffect(() => {
    if (key === null) return;
    setKey(key);
    setSearch({}, { replace: true });
  }, [key, setSearch]);
}

/** The one view of the `record` command. */
export function RecordView(): ReactNode {
  const id = usePathParam('run');
  const [saved, setSaved] = useState<RecordingDraft>();
  const query = useQuery({ ...queries.run(id), enabled: !saved });
  if (saved) return <Saved draft={saved} />;
  return (
    <QueryResult query={query}>
      {({ questions: [question] }) =>
        question?.takeover ? (
          <NewWorkflow runId={id} question={question} onSaved={setSaved} />
        ) : (
          <Empty title="This recording has ended.">Start another with “stepwright record”.</Empty>
        )
      }
    </QueryResult>
  );
}

function NewWorkflow(props: {
  runId: string;
  question: Question;
  onSaved: (draft: RecordingDraft) => void;
}): ReactNode {
  const hold = useHold(props.runId, props.question.id);
  const { take } = hold;
  useEffect(() => take(), [take]);
  useEffect(() => {
    document.title = 'Record · Stepwright';
  }, []);
  return <Recorder {...props} hold={hold} />;
}

function Saved({ draft }: { draft: RecordingDraft }): ReactNode {
  return (
    <div className="column">
      <Heading title="The workflow is saved" />
      <div className="card stack">
        <p>
          It is in the folder <code>{draft.folder}</code>. You can close this tab, and run it in your terminal:
        </p>
        <pre tabIndex={0}>{draft.command}</pre>
        <Advice draft={draft} />
      </div>
    </div>
  );
}
