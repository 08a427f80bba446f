import { useQuery } from '@tanstack/react-query';
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from 'react';
import type { SourceProblem } from '../../shared/client/index.ts';
import { QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';
import type { CodeView, mount } from './code-mirror.ts';
import { useEditor } from './context.ts';
import { useForm } from './form/control.ts';
import { ProblemLines } from './problems.tsx';

/** One of the workflow's files in the code editor, with its problems. It is saved with the form around it. */
export function FileEditor({ file, line }: { file: string; line?: number }): ReactNode {
  const [{ workflow, source }, form] = [useEditor(), useForm()];
  const stored = useQuery({ ...queries.sourceFile(workflow.name, file), enabled: source.files.includes(file) });
  const library = useQuery({
    queryKey: ['codeMirror'],
    queryFn: () => import('./code-mirror.ts'),
    staleTime: Infinity,
    gcTime: Infinity,
  });
  const text = form.files.get(file) ?? stored.data?.text;
  const problems = form.problems.filter((problem) => problem.file === file);
  if (text === undefined) return <QueryResult query={stored}>{() => null}</QueryResult>;
  return (
    <div className="field">
      <QueryResult query={library}>
        {(loaded) => (
          <Code
            {...{ file, line, text, problems }}
            mount={loaded.mount}
            onChange={(typed) => form.setFile(file, typed)}
          />
        )}
      </QueryResult>
      <ProblemLines problems={problems} hasLines />
    </div>
  );
}

interface CodeProps {
  file: string;
  line: number | undefined;
  text: string;
  problems: SourceProblem[];
  mount: typeof mount;
  onChange: (text: string) => void;
}

function Code({ file, line, text, problems, mount, onChange }: CodeProps): ReactNode {
  const isReadOnly = !useEditor().canEdit;
  const host = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<CodeView>();
  const report = useEffectEvent(onChange);
  const currentText = useEffectEvent(() => text);
  useEffect(() => {
    if (!host.current) return undefined;
    const mounted = mount(host.current, { file, text: currentText(), isReadOnly, onChange: (typed) => report(typed) });
    setView(mounted);
    return () => mounted.destroy();
  }, [file, isReadOnly, mount]);
  useEffect(() => view?.setText(text), [view, text]);
  // The marks move with the text, so they are set again only when the problems change.
  const found = JSON.stringify(problems);
  useEffect(() => view?.setProblems(JSON.parse(found) as SourceProblem[]), [view, found]);
  useEffect(() => {
    if (line) view?.goTo(line);
  }, [view, line]);
  return <div className="code-editor" ref={host} />;
}
