import { useEffect, useRef, type ReactNode } from 'react';
import { Link } from 'react-router';
import { addresses } from '../addresses.ts';
import { useEditor } from './context.ts';

interface Props {
  label: string;
  title?: string;
  badge?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

/** The card beside the graph. */
export function Panel({ label, title = label, badge, actions, children }: Props): ReactNode {
  const { workflow } = useEditor();
  const heading = useRef<HTMLHeadingElement>(null);
  // Focus also scrolls the panel into view, when its node is far down a tall graph.
  useEffect(() => {
    heading.current?.focus();
  }, []);
  return (
    <section className="card panel opened" aria-label={label}>
      <div className="row spread">
        <div className="row">
          <h2 ref={heading} tabIndex={-1}>
            {title}
          </h2>
          {badge}
        </div>
        <div className="row">
          {actions}
          <Link className="button quiet" to={addresses.workflow(workflow.name)}>
            Close
          </Link>
        </div>
      </div>
      {children}
    </section>
  );
}
