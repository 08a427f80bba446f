import { cloneElement, useId, type HTMLAttributes, type ReactElement, type ReactNode } from 'react';
import { ProblemLines } from '../problems.tsx';
import { problemsAt, useForm, type ControlProps } from './control.ts';
import { Unfinished } from './values.ts';

type Props = Pick<ControlProps, 'path' | 'label' | 'schema' | 'value' | 'isRequired'>;

/** Ties a field's label, description and problems to its one child, which is the control. */
export function Labelled({
  children,
  ...field
}: Props & { children: ReactElement<HTMLAttributes<HTMLElement>> }): ReactNode {
  const id = useId();
  const problems = problemsAt(useForm().problems, field.path, 'with parts');
  const isInvalid = field.value instanceof Unfinished || problems.some(({ severity }) => severity === 'error');
  const about = { 'aria-describedby': `${id}-about`, 'aria-invalid': isInvalid, 'aria-required': field.isRequired };
  return (
    <div className="field">
      <label htmlFor={id} className={field.isRequired ? 'required' : undefined}>
        {field.label}
      </label>
      {cloneElement(children, { id, ...about })}
      <div id={`${id}-about`}>
        <About {...field} />
        <ProblemLines problems={problems} />
      </div>
    </div>
  );
}

/** The same for a field that has several controls. */
export function Group({
  parts = 'with parts',
  children,
  ...field
}: Props & { parts?: 'with parts' | 'alone'; children: ReactNode }): ReactNode {
  const problems = problemsAt(useForm().problems, field.path, parts);
  return (
    <fieldset className="field">
      <legend className={field.isRequired ? 'required' : undefined}>{field.label}</legend>
      {children}
      <div>
        <About {...field} />
        <ProblemLines problems={problems} />
      </div>
    </fieldset>
  );
}

function About({ schema: { description }, value }: Props): ReactNode {
  return (
    <>
      {description && <p className="hint">{description}</p>}
      {value instanceof Unfinished && <p className="wrong">{value.reason}</p>}
    </>
  );
}

export function RemoveButton({ what, onClick }: { what: string; onClick: () => void }): ReactNode {
  return (
    <button type="button" className="quiet" aria-label={`Remove ${what}`} title={`Remove ${what}`} onClick={onClick}>
      ×
    </button>
  );
}

export function AddButton({ what, onClick }: { what: string; onClick: () => void }): ReactNode {
  return (
    <div>
      <button type="button" onClick={onClick}>
        Add {what}
      </button>
    </div>
  );
}
