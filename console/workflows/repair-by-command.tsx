import type { ReactNode } from 'react';

/** A stack cannot edit a workflow's files, so the CLI makes the repair from the stack's runs. */
export function RepairByCommand({ workflow, node }: { workflow: string; node: string }): ReactNode {
  const word = /^[\w.-]+$/.test(node) ? node : `'${node.replaceAll("'", "'\\''")}'`;
  return (
    <section className="divided">
      <h3>Repair the script</h3>
      <p className="hint">
        This command shows a repair from what the model or a person did when the script last failed. DIR is your folder
        of <code>{workflow}</code>, and NAME is this stack. Add <code>--write</code> to accept it, and deploy again.
      </p>
      <pre tabIndex={0}>stepwright script DIR {word} --repair --stack NAME</pre>
    </section>
  );
}
