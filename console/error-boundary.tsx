import { Component, type ReactNode } from 'react';

interface Props {
  /** The error is cleared when the address changes. */
  address: string;
  children: ReactNode;
}

interface State {
  address: string;
  failure?: string | undefined;
}

/** Without this, React would blank the whole page when a view throws. */
export class ErrorBoundary extends Component<Props, State> {
  override state: State = { address: this.props.address };

  static getDerivedStateFromError(error: unknown): Partial<State> {
    return { failure: String(error) };
  }

  static getDerivedStateFromProps({ address }: Props, state: State): State | null {
    return address === state.address ? null : { address, failure: undefined };
  }

  override render(): ReactNode {
    const { failure } = this.state;
    if (failure === undefined) return this.props.children;
    return (
      <div className="notice bad" role="alert">
        <strong>The console cannot show this page.</strong>
        <p>
          Your runs are not affected. If Stepwright has been upgraded, a reload gets the new console. Otherwise{' '}
          <code>stepwright show</code> and <code>stepwright graph</code> show the same information.
        </p>
        <p>
          <code>{failure}</code>
        </p>
        <button onClick={() => location.reload()}>Reload</button>
      </div>
    );
  }
}
