// Serves the console's files. They are public, because all data comes from the API, which needs a key.
import fs from 'node:fs/promises';
import type { Hono } from 'hono';
import { packageFile } from '../core/package-files.ts';
import type { Links } from '../runs/service.ts';

const files = {
  '/': ['index.html', 'text/html; charset=utf-8'],
  '/console/app.js': ['app.js', 'text/javascript; charset=utf-8'],
  '/console/app.css': ['app.css', 'text/css; charset=utf-8'],
  '/console/icon.svg': ['icon.svg', 'image/svg+xml'],
} as const;

export function serveConsole(app: Hono, linksFor: (request: Request) => Links): void {
  for (const [path, [file, type]] of Object.entries(files)) {
    app.get(path, async ({ req }) => {
      // The browser transfers uploads, images and large fields directly to and from the blob store.
      const store = new URL(await linksFor(req.raw).forDownload('console', 'console')).origin;
      const policy = [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        `img-src 'self' ${store}`,
        `connect-src 'self' ${store}`,
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
      ];
      const headers = {
        'content-type': type,
        'content-security-policy': policy.join('; '),
        'referrer-policy': 'same-origin',
      };
      return new Response(await fs.readFile(packageFile(`dist/console/${file}`), 'utf8'), { headers });
    });
  }
}
