import { attachment, neverAnswers, redirect, serve } from '../../support/site.ts';

const home = `<!doctype html><title>Home</title><h1>Welcome</h1>
  <label>Name <input id="name" placeholder="Your name"></label>
  <label><input id="agree" type="checkbox"> Agree</label>
  <select id="colour" multiple><option value="r">Red<option value="g">Green<option value="b">Blue</select>
  <textarea id="notes"></textarea><div id="editor" contenteditable></div>
  <button id="count" onclick="this.textContent = Number(this.textContent) + 1" ondblclick="this.title = 'double'">0</button>
  <button id="off" disabled>Off</button><p id="hidden" hidden>Hidden</p>
  <ul><li data-testid="first">One<li>Two<li class="last">Three</ul>
  <a id="next" href="/second">Next</a> <a id="popup" href="/second" target="_blank">Open</a> <a id="report" href="/report">Report</a>
  <input id="file" type="file" multiple><input id="folder" type="file" webkitdirectory>
  <p id="source" draggable="true">Drag</p><p id="target" ondragover="return false" ondrop="this.textContent = 'Dropped'">Here</p>
  <div id="host"></div><script>host.attachShadow({ mode: 'open' }).innerHTML = '<b>Shadow</b>'</script>`;

export function paritySite() {
  return serve({
    '/': home,
    '/second': '<title>Second</title><h1>Second page</h1>',
    '/frames': ({ url }) =>
      `<iframe name="same" src="/"></iframe><iframe id="other" src="http://localhost:${url.port}/nested"></iframe>`,
    '/nested': '<iframe src="/second"></iframe><input id="inner">',
    '/redirect': redirect('/second'),
    '/hang': neverAnswers,
    '/missing': (_request, response) => response.writeHead(404).end('Not here'),
    '/report': attachment('report.csv', 'id;näme\n1;Zoë\n'),
    '/set-cookie': (_request, response) => response.setHeader('set-cookie', 'visited=yes').end('Set'),
    '/echo': ({ method, url, headers, body }, response) => {
      const boundary = /boundary=(.*)/.exec(headers['content-type'] ?? '')?.[1];
      const echoed = {
        method,
        query: url.search,
        test: headers['x-test'],
        cookie: headers.cookie,
        auth: headers.authorization,
      };
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ ...echoed, body: boundary ? body.replaceAll(boundary, '') : body }));
    },
    '/protected': ({ headers }, response) =>
      headers.authorization ?? response.writeHead(401, { 'www-authenticate': 'Basic realm="x"' }).end(),
  });
}
