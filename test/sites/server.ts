import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';

/** A loopback server. `handle` gets each request whole, with its URL parsed. */
export async function listen(handle, port = 0, options = {}) {
  const server = http.createServer(options, async (incoming, response) => {
    try {
      const { method, headers } = incoming;
      const bytes = await buffer(incoming);
      const url = new URL(incoming.url, `http://${headers.host}`);
      await handle({ method, headers, url, path: url.pathname, bytes, body: bytes.toString() }, response);
    } catch (error) {
      response.destroy(error);
    }
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  const close = async () => {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  };
  return { host, url: `http://${host}`, close };
}

export function escapeHtml(text) {
  return String(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
