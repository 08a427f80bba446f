import type { ReactNode } from 'react';
import { Link, NavLink } from 'react-router';
import { addresses } from '../addresses.ts';
import { useEditor } from './context.ts';
import { isMap } from './form/values.ts';
import { countOf } from './problems.tsx';

export function Toolbar(): ReactNode {
  const { workflow, source, canEdit } = useEditor();
  const hasFields = isMap(source.value) && source.file !== null;
  return (
    <nav className="row editor-bar" aria-label="The workflow's parts">
      {canEdit && hasFields && (
        <NavLink className="button" to={addresses.newNode(workflow.name)}>
          Add a node
        </NavLink>
      )}
      {hasFields && (
        <NavLink className="button" to={addresses.settings(workflow.name)}>
          Settings
        </NavLink>
      )}
      <NavLink className="button" to={addresses.files(workflow.name)}>
        Files
      </NavLink>
      {source.problems.length > 0 && (
        <Link className={workflow.errors ? 'wrong' : 'caution'} to={addresses.problems(workflow.name)}>
          {workflow.errors && 'It cannot run: '}
          {countOf(source.problems)}
        </Link>
      )}
      {source.readOnly && <p className="hint">{source.readOnly}</p>}
    </nav>
  );
}
