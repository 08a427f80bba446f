import { useState, type ReactNode } from 'react';
import { useLocation, useParams } from 'react-router';
import type { Workflow, WorkflowNode, WorkflowSource } from '../../shared/client/index.ts';
import { useCan } from '../access/use-access.ts';
import { addresses, usePathParam } from '../addresses.ts';
import { EditorContext, useEditor, type Editor } from '../editor/context.ts';
import { outletsOf } from '../editor/edges.ts';
import { FilesPanel } from '../editor/files.tsx';
import { problemsAt } from '../editor/form/control.ts';
import type { Schema } from '../editor/form/schema.ts';
import { NewNodePanel } from '../editor/new-node.tsx';
import { ConnectDialog } from '../editor/node-actions.tsx';
import { Panel } from '../editor/panel.tsx';
import { countOf, ProblemList } from '../editor/problems.tsx';
import { SettingsPanel } from '../editor/settings.tsx';
import { Toolbar } from '../editor/toolbar.tsx';
import { WorkflowGraph } from '../graph/graph.tsx';
import type { NodeDisplay } from '../graph/node-card.tsx';
import { Empty } from '../parts.tsx';
import { NodeTable, useCardFigures } from './node-figures.tsx';
import { NodePanel } from './node-panel.tsx';

interface Props {
  workflow: Workflow;
  source: WorkflowSource;
  schema: Schema;
}

/** A workflow's graph, and beside it the part that the address names. */
export function Workspace({ workflow, source, schema }: Props): ReactNode {
  const { section } = useParams();
  const { pathname } = useLocation();
  const [news, setNews] = useState<{ lines: string[]; address: string }>();
  const announce = (lines: string[], address = pathname): void => setNews({ lines, address });
  const canEdit = useCan('edit') && source.readOnly === null;
  return (
    <EditorContext value={{ workflow, source, schema, canEdit, announce }}>
      <Toolbar />
      {news?.address === pathname && (
        <div className="notice good with-button" role="status">
          <p>{news.lines.join(' ')}</p>
          <button onClick={() => setNews(undefined)}>OK</button>
        </div>
      )}
      {section === 'files' ? (
        <FilesPanel />
      ) : (
        <div className="split">
          <Graph />
          <SidePanel section={section} />
        </div>
      )}
    </EditorContext>
  );
}

function Graph(): ReactNode {
  const editor = useEditor();
  const { workflow, canEdit } = editor;
  const selected = usePathParam('node') || undefined;
  const figuresOf = useCardFigures(workflow.name);
  const [connecting, setConnecting] = useState<{ from: string; to: string }>();
  if (workflow.graph.nodes.length === 0)
    return (
      <div className="graph">
        <Empty title="There are no nodes to draw.">
          {editor.source.value === null
            ? 'The workflow file cannot be read.'
            : 'A run starts at the first one that you add.'}
        </Empty>
      </div>
    );
  return (
    <>
      <WorkflowGraph
        workflow={workflow}
        focus={selected}
        displayOf={(node) => ({
          address: addresses.node(workflow.name, node.key),
          ...figuresOf(node.key),
          ...errorsOf(editor, node),
          state: node.key === selected ? 'selected' : '',
          hasOutlet: canEdit && outletsOf(editor, node.key).length > 0,
        })}
        onConnect={canEdit ? (from, to) => setConnecting({ from, to }) : undefined}
      />
      {connecting && <ConnectDialog {...connecting} onClose={() => setConnecting(undefined)} />}
    </>
  );
}

function errorsOf({ source }: Editor, { key }: WorkflowNode): Pick<NodeDisplay, 'warnings'> {
  const inScripts = source.problems.filter(({ file }) => file.startsWith(`shared/${key}/`));
  const problems = [...problemsAt(source.problems, ['nodes', key], 'with parts'), ...inScripts];
  const errors = problems.filter(({ severity }) => severity === 'error');
  return errors.length > 0 ? { warnings: [{ text: countOf(errors), tone: 'wrong' }] } : {};
}

function SidePanel({ section }: { section: string | undefined }): ReactNode {
  const { workflow, canEdit } = useEditor();
  const selected = usePathParam('node');
  const node = workflow.graph.nodes.find(({ key }) => key === selected);
  if (node) return <NodePanel key={node.key} node={node} />;
  if (section === 'new-node' && canEdit) return <NewNodePanel />;
  if (section === 'settings') return <SettingsPanel />;
  if (section !== 'problems' && !workflow.errors) return <NodeTable workflow={workflow} />;
  return (
    <Panel label="Problems">
      <ProblemList />
    </Panel>
  );
}
