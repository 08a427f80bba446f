import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { Link, Outlet, useLocation, useRoutes, type RouteObject } from 'react-router';
import type { Permission } from '../shared/client/index.ts';
import { AuditLog } from './access/audit-log.tsx';
import { GuardedView } from './access/guards.tsx';
import { SectionLinks, SignedInAs } from './access/masthead.tsx';
import { normalizeLocation } from './addresses.ts';
import { setKey, useConnection } from './connection.ts';
import { discardAllDrafts } from './editor/drafts.ts';
import { UnsavedEdits } from './editor/unsaved-edits.tsx';
import { ErrorBoundary } from './error-boundary.tsx';
import { Empty, Heading, QueryResult } from './parts.tsx';
import { ProfileList } from './profiles/list.tsx';
import { ProfileView } from './profiles/view.tsx';
import { queries } from './queries.ts';
import { RecordView, useKeyFromLink } from './record/view.tsx';
import { RunList } from './runs/list.tsx';
import { RunView } from './runs/view.tsx';
import { SignIn } from './sign-in.tsx';
import { VersionsView } from './versions/view.tsx';
import { WorkflowList } from './workflows/list.tsx';
import { StartRun } from './workflows/start-run.tsx';
import { WorkflowView } from './workflows/view.tsx';

const guarded = (permission: Permission, view: ReactNode): ReactNode => (
  <GuardedView permission={permission}>{view}</GuardedView>
);

const views: RouteObject[] = [
  { path: 'workflows?', element: <WorkflowList /> },
  { path: 'workflows/:workflow/start/*', element: guarded('operate', <StartRun />) },
  { path: 'workflows/:workflow/versions', element: <VersionsView /> },
  { path: 'workflows/:workflow/:section?/:node?/*', element: <WorkflowView /> },
  { path: 'runs', element: <RunList /> },
  { path: 'runs/:run/*', element: <RunView /> },
  { path: 'record/:run', element: guarded('edit', <RecordView />) },
  { path: 'profiles', element: guarded('credentials', <ProfileList />) },
  { path: 'profiles/:profile', element: guarded('credentials', <ProfileView />) },
  { path: 'audit', element: guarded('audit', <AuditLog />) },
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
        <nav aria-label="Main">{!needsKey && !isRecordView && <SectionLinks current={section} />}</nav>
        {!needsKey && !isRecordView && <SignedInAs />}
        <ThemeSwitch />
        {key && !isRecordView && (
          <button className="quiet" onClick={() => discardAllDrafts() && setKey('')}>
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
            <UnsavedEdits />
            <ErrorBoundary address={pathname + search}>
              <CurrentView key={view} />
            </ErrorBoundary>
          </div>
        )}
      </main>
    </>
  );
}

/** A view waits until it is known what the key may do, so that no control appears late. */
function CurrentView(): ReactNode {
  return <QueryResult query={useQuery(queries.access())}>{() => <Outlet />}</QueryResult>;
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
