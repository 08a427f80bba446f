import { useState, type ReactNode, type SubmitEvent } from 'react';
import { ApiError } from '../shared/client/index.ts';
import { Field } from './parts.tsx';
import { clientFor, messageOf, setKey } from './session.ts';

export function SignIn({ wasRefused }: { wasRefused: boolean }): ReactNode {
  const [typed, setTyped] = useState('');
  const [problem, setProblem] = useState(
    wasRefused ? 'The key is no longer accepted. Sign in again, and you will be where you were.' : undefined,
  );

  async function signIn(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    const key = typed.trim();
    const wrong = 'This key is not known here. Check it, or make another.';
    if (!/^[!-~]+$/.test(key)) return setProblem(wrong);
    try {
      await clientFor(key).runs().next();
      setKey(key);
    } catch (error) {
      setProblem(error instanceof ApiError && error.status === 401 ? wrong : messageOf(error));
    }
  }

  return (
    <form className="card narrow" onSubmit={(event) => void signIn(event)}>
      <h1>Sign in</h1>
      {problem && (
        <p className="notice bad" role="alert">
          {problem}
        </p>
      )}
      <Field
        label="API key"
        hint={
          <>
            <code>stepwright serve</code> prints one, and <code>stepwright key create</code> makes one. Only this tab
            keeps it.
          </>
        }
      >
        {(control) => (
          <input
            {...control}
            type="password"
            autoComplete="off"
            autoFocus
            required
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
        )}
      </Field>
      <button className="primary">Sign in</button>
    </form>
  );
}
