import { useEffect, useRef, useState, type ReactNode } from 'react';
import { Link, Outlet, useLocation, useRoutes, type RouteObject } from 'react-router';
import { normalizeLocation } from './addresses.ts';
import { setKey, useConnection } from './connection.ts';
import { ErrorBoundary } from './error-boundary.tsx';
import { Empty, Heading } from './parts.tsx';
import { RecordView, useKeyFromLink } from './record/view.tsx';
import { RunList } from './runs/list.tsx';
import { RunView } from './runs/view.tsx';
import { SignIn } from './sign-in.tsx';
import { VersionsView } from './versions/view.tsx';
import { WorkflowList } from './workflows/list.tsx';
import { StartRun } from './workflows/start-run.tsx';
import { WorkflowView } from './workflows/view.tsx';

const views: RouteObject[] = [
  { path: 'workflows?', element: <WorkflowList /> },
  { path: 'workflows/:workflow/start/*', element: <StartRun /> },
  { path: 'workflows/:workflow/versions', element: <VersionsView /> },
  { path: 'workflows/:workflow/:section?/:node?/*', element: <WorkflowView /> },
  { path: 'runs', element: <RunList /> },
  { path: 'runs/:run/*', element: <RunView /> },
  { path: 'record/:run', element: <RecordView /> },
  { path: '*', element: <NotFound /> },
];
const routes = [{ element: <Layout />, children: views.map((view) => ({ ...view, caseSensitive: true })) }];

export function App(): ReactNode {
  return useRoutes(routes, normalizeLocation(useLocation()));
}

function Layout(): ReactNode {
  const { pathname, search } = useLocation();
  const { key, isKeyRejected, isOffline } = useConnection();
  const main = useRef<HTMLElement>(null);
  const [section = 'workflows', subject, page] = pathname.split('/').filter(Boolean);
  // A new view starts at the top, with focus and fresh state. Choosing a node, a step or a tab stays in the view.
  const view = [section, subject, page === 'start'].join();
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [view]);

  // The server of the `record` command has nothing else to show.
  const isRecordView = section === 'record';
  useKeyFromLink(isRecordView);

  const needsKey = key === '' || isKeyRejected;
  return (
    <>
      <header className="masthead">
        <Link className="brand" to={isRecordView ? pathname : '/'}>
          <img src="console/icon.svg" alt="" width="24" height="24" />
          <span>Stepwright</span>
        </Link>
        <nav aria-label="Main">
          {(isRecordView ? [] : ['Workflows', 'Runs']).map((label) => (
            <Link
              key={label}
              to={`/${label.toLowerCase()}`}
              aria-current={label.toLowerCase() === section ? 'page' : undefined}
            >
              {label}
            </Link>
          ))}
        </nav>
        <ThemeSwitch />
        {key && !isRecordView && (
          <button className="quiet" onClick={() => setKey('')}>
            Sign out
          </button>
        )}
      </header>
      <main ref={main} tabIndex={-1}>
        {isOffline && (
          <p className="notice warn" role="alert">
            The connection is lost. What you have typed is kept, and the console keeps retrying.
          </p>
        )}
        {needsKey && <SignIn wasRejected={isKeyRejected} />}
        {key && (
          <div hidden={needsKey}>
            <ErrorBoundary address={pathname + search}>
              <Outlet key={view} />
            </ErrorBoundary>
          </div>
        )}
      </main>
    </>
  );
}

function NotFound(): ReactNode {
  return (
    <>
      <Heading title="Not found" />
      <Empty title="There is no such page.">
        Go to the <Link to="/">workflows</Link>.
      </Empty>
    </>
  );
}

function ThemeSwitch(): ReactNode {
  const [theme, setTheme] = useState(localStorage.getItem('theme') ?? 'system');
  useEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem('theme', theme);
  }, [theme]);
  return (
    <select className="quiet" aria-label="Theme" value={theme} onChange={({ target }) => setTheme(target.value)}>
      <option value="system">Auto</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
