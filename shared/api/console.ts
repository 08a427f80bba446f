// Serves the console's files. They are public, because all data comes from the API, which needs a key.
import fs from 'node:fs/promises';
import { extname } from 'node:path';
import type { Hono } from 'hono';
import { packageFile } from '../core/package-files.ts';
import type { Links } from '../runs/service.ts';

const types = new Map([
  ['.html', 'text/html; charset=utf-8'],
  ['.js', 'text/javascript; charset=utf-8'],
  ['.css', 'text/css; charset=utf-8'],
  ['.svg', 'image/svg+xml'],
]);

export function serveConsole(app: Hono, linksFor: (request: Request) => Links): void {
  for (const path of ['/', '/console/:file']) {
    app.get(path, async (context) => {
      const { req } = context;
      const file = req.param('file') ?? 'index.html';
      if (!(await fs.readdir(packageFile('dist/console'))).includes(file)) return context.notFound();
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
        'content-type': types.get(extname(file)) ?? 'text/plain',
        'content-security-policy': policy.join('; '),
        'referrer-policy': 'same-origin',
      };
      return new Response(await fs.readFile(packageFile(`dist/console/${file}`), 'utf8'), { headers });
    });
  }
}
