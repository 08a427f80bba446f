import { useState, type ReactNode } from 'react';
import { api, isUnauthorized, messageOf, setKey } from './connection.ts';
import { submitWith } from './hooks.ts';
import { Field } from './parts.tsx';

export function SignIn({ wasRejected }: { wasRejected: boolean }): ReactNode {
  const [typed, setTyped] = useState('');
  const [problem, setProblem] = useState(
    wasRejected ? 'The key is no longer accepted. Sign in again, and you will be where you were.' : undefined,
  );

  async function signIn(): Promise<void> {
    const key = typed.trim();
    const wrong = 'This key is not known here. Check it, or make another.';
    if (!/^[!-~]+$/.test(key)) return setProblem(wrong);
    try {
      await api(undefined, key).access();
      setKey(key);
    } catch (error) {
      setProblem(isUnauthorized(error) && !messageOf(error).includes('expired') ? wrong : messageOf(error));
    }
  }

  return (
    <form className="card narrow" onSubmit={submitWith(signIn)}>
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
        <input
          type="password"
          autoComplete="off"
          autoFocus
          required
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      </Field>
      <button className="primary">Sign in</button>
    </form>
  );
}
