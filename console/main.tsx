import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { HashRouter } from 'react-router';
import { App } from './app.tsx';
import { queryClient } from './connection.ts';

createRoot(document.getElementById('app') ?? document.body).render(
  <QueryClientProvider client={queryClient}>
    {/* In a transition, a filter would jump back to its old value until the new address is rendered. */}
    <HashRouter useTransitions={false}>
      <App />
    </HashRouter>
  </QueryClientProvider>,
);
