import { useMutation, type UseMutationOptions, type UseMutationResult } from '@tanstack/react-query';
import { useId, useRef, useState, type RefObject, type SubmitEventHandler } from 'react';
import { drafts, isUnauthorized, queryClient } from './connection.ts';

/** `mutate` does nothing while an earlier call is pending. A button is disabled too late to stop a double click. */
export function useSingleMutation<Data, Variables = void>(
  options: UseMutationOptions<Data, Error, Variables>,
): UseMutationResult<Data, Error, Variables> {
  const mutationKey = [useId()];
  const mutation = useMutation({ ...options, mutationKey });
  return { ...mutation, mutate: (...args) => queryClient.isMutating({ mutationKey }) || mutation.mutate(...args) };
}

/** The action of the dialog that gets the ref `dialog`. The dialog closes once the action has succeeded. */
export function useDialogAction<Variables = void>(
  action: (variables: Variables) => Promise<unknown>,
  onSuccess?: () => void,
): UseMutationResult<unknown, Error, Variables> & { dialog: RefObject<HTMLDialogElement | null>; close: () => void } {
  const dialog = useRef<HTMLDialogElement>(null);
  const close = (): void => dialog.current?.close();
  const mutation = useSingleMutation({
    mutationFn: action,
    onSuccess: () => {
      close();
      onSuccess?.();
    },
    // The dialog would cover the sign-in form.
    onError: (thrown) => isUnauthorized(thrown) && close(),
  });
  return { ...mutation, dialog, close };
}

export function submitWith(action: () => unknown): SubmitEventHandler {
  return (event) => {
    event.preventDefault();
    action();
  };
}

/** As a `ref`, this scrolls to its element when that appears. */
export function scrollIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

/** Keeps a form's unsent values across navigation. Setting undefined discards them. */
export function useDraft<T>(id: string): [T | undefined, (draft: T | undefined) => void] {
  const [, rerender] = useState({});
  const setDraft = (draft: T | undefined): void => {
    drafts.set(id, draft);
    rerender({});
  };
  return [drafts.get(id) as T | undefined, setDraft];
}
