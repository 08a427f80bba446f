// What the run's browser would show outside the page: a dialog, a select element's list, a date picker or a file chooser.
import { useEffect, useRef, useState, type ReactNode } from 'react';
import type { PageInput, Picker, Screen } from '../../shared/client/index.ts';
import { Field } from '../parts.tsx';
import type { SendInput } from './use-hold.ts';

const fieldTypes = ['date', 'time', 'datetime-local', 'month', 'week', 'color'];
/** A prompt stays on the screen for a moment after its answer, and a second answer would reach the next dialog. */
const settleMs = 1500;

/** Without `send`, the prompt is only shown. */
export function PagePrompt({ screen: { dialog, picker }, send }: { screen: Screen; send?: SendInput }): ReactNode {
  const key = JSON.stringify(dialog ?? picker);
  if (dialog) return <DialogPrompt key={key} dialog={dialog} send={send} />;
  return picker && send && <PickerPrompt key={key} picker={picker} send={send} />;
}

function DialogPrompt({ dialog, send }: { dialog: NonNullable<Screen['dialog']>; send?: SendInput }): ReactNode {
  const { type, message, text } = dialog;
  return (
    <Prompt
      title="The page has opened a dialog"
      send={send}
      accept={([typed]) => ({ type: 'dialog', accept: true, text: typed })}
      dismiss={type === 'alert' ? undefined : { type: 'dialog', accept: false }}
    >
      <p className="message">{type === 'beforeunload' ? 'Leave this page? Changes may not be saved.' : message}</p>
      {type === 'prompt' && <input name="value" aria-label="Your reply" defaultValue={text} autoComplete="off" />}
    </Prompt>
  );
}

function PickerPrompt({ picker, send }: { picker: Picker; send: SendInput }): ReactNode {
  return (
    <Prompt
      title={{ select: 'Choose from the list', field: 'Fill in the field', files: 'Upload to the page' }[picker.kind]}
      send={send}
      accept={(values) => ({ type: 'choose', values })}
      dismiss={{ type: 'dismiss' }}
    >
      <PickerControl picker={picker} />
    </Prompt>
  );
}

function PickerControl({ picker }: { picker: Picker }): ReactNode {
  if (picker.kind === 'field')
    return (
      <Field label="Value">
        <input
          name="value"
          type={fieldTypes.includes(picker.type) ? picker.type : 'text'}
          defaultValue={picker.value}
        />
      </Field>
    );
  const isFiles = picker.kind === 'files';
  const options = isFiles
    ? picker.paths.map((path) => ({ value: path, label: path, isDisabled: false }))
    : picker.options;
  if (options.length === 0) return <p>{isFiles ? 'The run has no files.' : 'The list is empty.'}</p>;
  return (
    <Field label={isFiles ? "The run's files" : 'Options'}>
      <select
        name="value"
        size={Math.min(Math.max(options.length, 2), 8)}
        multiple={isFiles && picker.isMultiple}
        required={isFiles}
        defaultValue={isFiles ? undefined : picker.value}
      >
        {options.map(({ value, label, isDisabled }, at) => (
          <option key={at} value={value} disabled={isDisabled}>
            {label}
          </option>
        ))}
      </select>
    </Field>
  );
}

function Prompt({
  title,
  send,
  accept,
  dismiss,
  children,
}: {
  title: string;
  send: SendInput | undefined;
  accept: (values: string[]) => PageInput;
  dismiss: PageInput | undefined;
  children: ReactNode;
}): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  const [isAnswered, setIsAnswered] = useState(false);
  const canAnswer = send !== undefined;
  useEffect(() => {
    // With no field the form itself gets the focus, so that a key meant for the page does not accept a dialog.
    if (canAnswer) (form.current?.querySelector<HTMLElement>('input, select') ?? form.current)?.focus();
  }, [canAnswer]);
  const answer = (input: PageInput | undefined): void => {
    if (!input || isAnswered) return;
    setIsAnswered(true);
    setTimeout(() => setIsAnswered(false), settleMs);
    send?.(input);
  };

  return (
    <div className="cover">
      <form
        ref={form}
        className="card narrow"
        role="dialog"
        aria-label={title}
        tabIndex={-1}
        onKeyDown={({ key }) => key === 'Escape' && answer(dismiss)}
        onSubmit={(event) => {
          event.preventDefault();
          answer(accept(new FormData(event.currentTarget).getAll('value') as string[]));
        }}
      >
        <h3>{title}</h3>
        <fieldset disabled={!canAnswer || isAnswered}>
          {children}
          <div className="row">
            <button className="primary">OK</button>
            {dismiss && (
              <button type="button" onClick={() => answer(dismiss)}>
                Dismiss
              </button>
            )}
          </div>
        </fieldset>
      </form>
    </div>
  );
}
