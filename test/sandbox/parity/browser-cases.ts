// Each case runs as it is written, in the sandbox and in plain Playwright, on a page that shows the site's home.
// `failure(promise)` gives the name and the first line of the error that the promise must end in.
export const browserCases = {
  'title, url and content': async ({ page }) => [await page.title(), page.url(), await page.content()],
  'fill, clear and inputValue': async ({ page }) => {
    await page.fill('#name', 'Zoë 😀 "quoted" \u2028');
    const filled = await page.inputValue('#name');
    await page.locator('#name').clear();
    return [filled, await page.inputValue('#name')];
  },
  keyboard: async ({ page }) => {
    await page.locator('#notes').pressSequentially('abc');
    await page.keyboard.press('Backspace');
    await page.keyboard.press('Shift+KeyX');
    await page.keyboard.insertText('é');
    return page.inputValue('#notes');
  },
  mouse: async ({ page }) => {
    const box = await page.locator('#count').boundingBox();
    await page.mouse.click(box.x + 3, box.y + 3);
    await page.locator('#count').hover();
    await page.dblclick('#count');
    return [await page.innerText('#count'), await page.getAttribute('#count', 'title')];
  },
  'check and uncheck': async ({ page }) => {
    await page.getByLabel('Agree').check();
    const checked = await page.isChecked('#agree');
    await page.setChecked('#agree', false);
    return [checked, await page.isChecked('#agree')];
  },
  selectOption: async ({ page }) => [
    await page.selectOption('#colour', ['r', 'b']),
    await page.selectOption('#colour', { label: 'Green' }),
  ],
  contenteditable: async ({ page }) => page.fill('#editor', 'Rich').then(() => page.innerHTML('#editor')),
  'drag and drop': async ({ page }) =>
    page
      .locator('#source')
      .dragTo(page.locator('#target'))
      .then(() => page.innerText('#target')),
  'dispatchEvent and focus': async ({ page }) => {
    await page.dispatchEvent('#count', 'click', { bubbles: true });
    await page.focus('#notes');
    return [await page.innerText('#count'), await page.evaluate(() => document.activeElement.id)];
  },
  'element states': async ({ page }) =>
    Promise.all([
      page.isVisible('#hidden'),
      page.isHidden('#none'),
      page.isEnabled('#off'),
      page.isDisabled('#off'),
      page.isEditable('#name'),
    ]),
  'getBy locators': async ({ page }) =>
    Promise.all([
      page.getByRole('heading', { level: 1 }).innerText(),
      page.getByText(/^tw/i).innerText(),
      page.getByPlaceholder('Your name').count(),
      page.getByTestId('first').textContent(),
    ]),
  'composed locators': async ({ page }) => {
    const items = page.locator('li');
    const composed = [
      items.nth(1),
      items.last(),
      items.filter({ hasText: 'One' }),
      items.and(page.locator('.last')),
      page.locator('#none').or(items.first()),
    ];
    return [
      await items.allInnerTexts(),
      await Promise.all(composed.map((item) => item.innerText())),
      composed.map(String),
    ];
  },
  'locator.all': async ({ page }) => Promise.all((await page.locator('li').all()).map((item) => item.innerText())),
  'xpath and shadow DOM': async ({ page }) => [await page.innerText('//li[2]'), await page.innerText('#host b')],
  'aria snapshot': async ({ page }) => page.locator('ul').ariaSnapshot(),
  'locator handler': async ({ page }) => {
    await page.evaluate(() =>
      document.body.insertAdjacentHTML(
        'beforeend',
        '<div id="cover" style="position:fixed;inset:0" onclick="this.remove()">Cookies</div>',
      ),
    );
    await page.addLocatorHandler(page.locator('#cover'), (cover) => cover.click());
    await page.click('#count');
    return page.innerText('#count');
  },

  'evaluate with rich arguments': async ({ page }) => {
    const sent = {
      date: new Date(0),
      pattern: /a+/gi,
      big: 12n,
      bytes: new Uint8Array([1, 2]),
      nothing: undefined,
      nan: NaN,
      url: new URL('http://a.test/b'),
    };
    const got = await page.evaluate((value) => value, sent);
    return [
      got.date.toISOString(),
      String(got.pattern),
      typeof got.big,
      [...got.bytes],
      'nothing' in got,
      String(got.nan),
      got.url.href,
    ];
  },
  'evaluate with a cycle': async ({ page }) => {
    const got = await page.evaluate(() => {
      const node = {};
      return Object.assign(node, { self: node });
    });
    return got.self === got;
  },
  'evaluate of text and of a promise': async ({ page }) => [
    await page.evaluate('1 + 2'),
    await page.evaluate(async () => (await fetch('/echo')).status),
  ],
  'evaluate of a large value': async ({ page }) =>
    (await page.evaluate((text) => text + text, 'ü'.repeat(2_000_000))).length,
  '$eval and $$eval': async ({ page }) => [
    await page.$eval('h1', (h1, end) => h1.textContent + end, '!'),
    await page.$$eval('li', (all) => all.length),
  ],
  'locator.evaluate and evaluateAll': async ({ page }) => [
    await page.locator('h1').evaluate((h1) => h1.tagName),
    await page.locator('li').evaluateAll((all) => all.map((li) => li.className)),
  ],
  'JS handles': async ({ page }) => {
    const handle = await page.evaluateHandle(() => ({ a: 1, b: [2] }));
    const properties = await handle.getProperties();
    return [
      await handle.jsonValue(),
      [...properties.keys()],
      await (await handle.getProperty('b')).jsonValue(),
      await page.evaluate((object) => object.a, handle),
    ];
  },
  'element handles': async ({ page }) => {
    const [list, input] = [await page.$('ul'), await page.waitForSelector('#name')];
    await input.fill('By handle');
    return [
      (await list.$$('li')).length,
      await input.inputValue(),
      await page.$('#none'),
      (await list.ownerFrame()) === page.mainFrame(),
    ];
  },
  'a disposed handle': async ({ page, failure }) => {
    const handle = await page.$('h1');
    await handle.dispose();
    return failure(handle.innerText());
  },
  exposeFunction: async ({ page }) => {
    await page.exposeFunction('double', async (number) => number * 2);
    return page.evaluate(() => window.double(21));
  },
  'exposeBinding that throws': async ({ page }) => {
    await page.exposeBinding('where', (source) => Promise.reject(new Error(`from ${source.frame.url()}`)));
    return page.evaluate(() => window.where().catch((error) => error.message));
  },
  addInitScript: async ({ page }) => {
    await page.addInitScript((value) => (window.early = value), { n: 1 });
    await page.reload();
    return page.evaluate(() => window.early);
  },
  'addScriptTag and addStyleTag from files': async ({ page, fs, folder }) => {
    fs.writeFileSync(`${folder}/tag.js`, 'window.tagged = 7');
    await page.addScriptTag({ path: `${folder}/tag.js` });
    await page.addStyleTag({ content: 'h1 { display: none }' });
    return [await page.evaluate('tagged'), await page.isVisible('h1')];
  },
  'a worker': async ({ page }) => {
    const started = page.waitForEvent('worker');
    await page.evaluate(() => void new Worker(URL.createObjectURL(new Blob(['self.answer = 42']))));
    return (await started).evaluate(() => typeof self.postMessage);
  },

  'goto gives its response': async ({ page, site }) => {
    const response = await page.goto(`${site}/missing`);
    return [response.status(), response.ok(), await response.text(), response.request().method()];
  },
  'a redirect': async ({ page, site }) => {
    const response = await page.goto(`${site}/redirect`);
    return [page.url(), response.request().redirectedFrom().url()];
  },
  history: async ({ page }) => {
    await page.click('#next');
    await page.waitForURL('**/second');
    await page.goBack();
    const back = await page.title();
    await page.goForward();
    await page.reload();
    return [back, await page.title()];
  },
  'data: and about:blank': async ({ page }) => {
    await page.goto('data:text/html,<title>Data</title>');
    const title = await page.title();
    await page.goto('about:blank');
    await page.setContent('<p>Set</p>');
    return [title, page.url(), await page.innerText('p')];
  },
  'a URL predicate that holds': async ({ page }) => {
    await Promise.all([page.waitForURL((url) => url.pathname === '/second'), page.click('#next')]);
    return page.title();
  },
  'a URL predicate that does not hold': async ({ page, failure }) =>
    failure(page.waitForURL((url) => url.pathname === '/never', { timeout: 200 })),
  'a response predicate': async ({ page }) => {
    const waiting = page.waitForResponse(async (response) => (await response.json()).query === '?n=2');
    await page.evaluate(async () => [await (await fetch('/echo?n=1')).text(), await (await fetch('/echo?n=2')).text()]);
    return (await waiting).url();
  },
  'a request by pattern': async ({ page }) => {
    const waiting = page.waitForRequest(/echo/);
    await page.evaluate(() =>
      fetch('/echo', { method: 'POST', body: '{"a":1}', headers: { 'x-test': 'yes' } }).then(() => 0),
    );
    const request = await waiting;
    return [
      request.postDataJSON(),
      request.resourceType(),
      await request.headerValue('x-test'),
      (await request.response()).status(),
    ];
  },
  waitForFunction: async ({ page }) => {
    await page.evaluate(() => void setTimeout(() => (window.ready = 'now'), 50));
    return (await page.waitForFunction((name) => window[name], 'ready')).jsonValue();
  },
  'waits for states': async ({ page }) => {
    await page.evaluate(() => void setTimeout(() => document.querySelector('h1').remove(), 50));
    await page.locator('h1').waitFor({ state: 'detached' });
    await page.waitForLoadState('networkidle');
    await page.waitForTimeout(10);
    return page.locator('h1').count();
  },
  'events in order': async ({ page, site }) => {
    const seen = [];
    for (const name of ['request', 'response', 'framenavigated', 'domcontentloaded', 'load'])
      page.once(name, () => seen.push(name));
    await page.goto(`${site}/second`);
    return seen;
  },
  'console and page errors': async ({ page }) => {
    const waiting = Promise.all([
      page.waitForEvent('console', (message) => message.type() === 'warning'),
      page.waitForEvent('pageerror'),
    ]);
    await page.evaluate(() => {
      console.warn('Look', { n: 1 });
      setTimeout(() => Symbol().missing());
    });
    const [message, error] = await waiting;
    return [message.text(), await message.args()[1].jsonValue(), error.name];
  },

  'frames by name and URL': async ({ page, site }) => {
    await page.goto(`${site}/frames`);
    return [page.frames().length, await page.frame('same').title(), page.frame({ url: /nested/ }).childFrames().length];
  },
  'a frame of another origin': async ({ page, site }) => {
    await page.goto(`${site}/frames`);
    await page.frameLocator('#other').locator('#inner').fill('Inside');
    return page.locator('#other').contentFrame().locator('#inner').inputValue();
  },
  'a nested frame': async ({ page, site }) => {
    await page.goto(`${site}/frames`);
    return page.frameLocator('#other').frameLocator('iframe').getByRole('heading').innerText();
  },
  'a detached frame': async ({ page, site, failure }) => {
    await page.goto(`${site}/frames`);
    const frame = page.frame('same');
    await Promise.all([
      page.waitForEvent('framedetached'),
      (await frame.frameElement()).evaluate((element) => element.remove()),
    ]);
    return [frame.isDetached(), await failure(frame.evaluate('1'))];
  },
  'a popup': async ({ page }) => {
    const [popup] = await Promise.all([page.waitForEvent('popup'), page.click('#popup')]);
    await popup.waitForLoadState();
    return [await popup.title(), (await popup.opener()) === page, page.context().pages().length];
  },
  'a popup that closes itself': async ({ page }) => {
    const [popup] = await Promise.all([
      page.context().waitForEvent('page'),
      page.evaluate(() => void (window.opened = open('/second'))),
    ]);
    await Promise.all([popup.waitForEvent('close'), page.evaluate(() => window.opened.close())]);
    return [popup.isClosed(), page.context().pages().length];
  },
  'a new tab': async ({ page, site, failure }) => {
    const tab = await page.context().newPage();
    await tab.goto(`${site}/second`);
    const title = await tab.title();
    await tab.close();
    return [title, await failure(tab.click('h1'))];
  },

  'a dialog with no listener': async ({ page }) => page.evaluate(() => [confirm('Sure?'), prompt('Name?')]),
  'an accepted prompt': async ({ page }) => {
    let seen;
    page.once('dialog', (dialog) =>
      dialog.accept('Ada').then(() => undefined, (seen = [dialog.type(), dialog.message(), dialog.defaultValue()])),
    );
    return [await page.evaluate(() => prompt('Name?', 'Nobody')), seen];
  },
  'a dismissed confirm': async ({ page }) => {
    page.context().on('dialog', (dialog) => dialog.dismiss());
    return page.evaluate(() => confirm('Sure?'));
  },

  'download.saveAs': async ({ page, fs, folder }) => {
    const [download] = await Promise.all([page.waitForEvent('download'), page.click('#report')]);
    await download.saveAs(`${folder}/new/copy.csv`);
    return [
      download.suggestedFilename(),
      download.url(),
      await download.failure(),
      fs.readFileSync(`${folder}/new/copy.csv`, 'utf8'),
    ];
  },
  'download.path and delete': async ({ page, fs }) => {
    const [download] = await Promise.all([page.waitForEvent('download'), page.click('#report')]);
    const path = await download.path();
    const content = fs.readFileSync(path, 'utf8');
    await download.delete();
    return [content, fs.existsSync(path)];
  },
  'download.createReadStream': async ({ page }) => {
    const [download] = await Promise.all([page.waitForEvent('download'), page.click('#report')]);
    return Buffer.concat(await Array.fromAsync(await download.createReadStream())).toString();
  },
  'goto of a download': async ({ page, site, failure }) => failure(page.goto(`${site}/report`)),
  'upload from paths': async ({ page, fs, folder }) => {
    fs.writeFileSync(`${folder}/é.txt`, 'First');
    fs.writeFileSync(`${folder}/big.bin`, Buffer.alloc(7_000_000, 1));
    await page.setInputFiles('#file', [`${folder}/é.txt`, `${folder}/big.bin`]);
    return page.$eval('#file', async ({ files }) => [
      [...files].map(({ name, size, type }) => [name, size, type]),
      await files[0].text(),
    ]);
  },
  'upload from a buffer': async ({ page }) => {
    await page.setInputFiles('#file', {
      name: 'a.bin',
      mimeType: 'application/x-test',
      buffer: Buffer.from([0, 255, 128]),
    });
    return page.$eval('#file', async ({ files }) => [files[0].type, [...(await files[0].bytes())]]);
  },
  'upload of a folder': async ({ page, fs, folder }) => {
    fs.mkdirSync(`${folder}/scans/sub`, { recursive: true });
    for (const name of ['a.txt', 'sub/b.txt']) fs.writeFileSync(`${folder}/scans/${name}`, name);
    await page.setInputFiles('#folder', `${folder}/scans`);
    return page.$eval('#folder', ({ files }) => [...files].map((file) => file.webkitRelativePath).sort());
  },
  'a file chooser': async ({ page, fs, folder }) => {
    fs.writeFileSync(`${folder}/chosen.txt`, 'Chosen');
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), page.click('#file')]);
    await chooser.setFiles(`${folder}/chosen.txt`);
    return [chooser.isMultiple(), await page.$eval('#file', ({ files }) => files[0].text())];
  },
  'upload of a missing file': async ({ page, folder }) =>
    page.setInputFiles('#file', `${folder}/none.txt`).catch((error) => error.code),
  screenshots: async ({ page, fs, folder }) => {
    const whole = await page.screenshot({ path: `${folder}/shots/page.png` });
    const part = await page.locator('h1').screenshot({ type: 'jpeg', mask: [page.locator('li')] });
    return [
      whole.equals(fs.readFileSync(`${folder}/shots/page.png`)),
      whole.readUInt32BE(16),
      part.toString('hex', 0, 2),
    ];
  },
  pdf: async ({ page, fs, folder }) =>
    page
      .pdf({ path: `${folder}/page.pdf`, format: 'A4' })
      .then(() => fs.readFileSync(`${folder}/page.pdf`).toString('latin1', 0, 5)),

  'route.fulfill': async ({ page }) => {
    await page.route('**/echo', (route) => route.fulfill({ status: 201, json: { faked: 'é' } }));
    return page.evaluate(async () => Promise.all(['/echo', '/missing'].map(async (url) => (await fetch(url)).text())));
  },
  'route.fulfill from a file': async ({ page, fs, folder, site }) => {
    fs.writeFileSync(`${folder}/fake.html`, '<title>Fake</title>');
    await page.route(/second/, (route) => route.fulfill({ path: `${folder}/fake.html` }));
    await page.goto(`${site}/second`);
    return page.title();
  },
  'route.abort by predicate': async ({ page, site, failure }) => {
    await page.route(
      (url) => url.searchParams.has('block'),
      (route) => route.abort(),
    );
    return [(await page.goto(`${site}/second`)).status(), await failure(page.goto(`${site}/second?block`))];
  },
  'route.continue with changes': async ({ page, site }) => {
    await page.route('**/second', (route) =>
      route.continue({ url: `${site}/echo?moved`, method: 'PUT', postData: 'new', headers: { 'x-test': 'routed' } }),
    );
    return page.evaluate(async () => (await fetch('/second')).json());
  },
  'route.fetch': async ({ page }) => {
    await page.route('**/echo', async (route) => {
      const response = await route.fetch();
      await route.fulfill({ response, json: { ...(await response.json()), added: true } });
    });
    return page.evaluate(async () => (await fetch('/echo')).json());
  },
  'route.fallback, times and unroute': async ({ page }) => {
    await page.context().route('**/missing', (route) => route.fulfill({ body: 'context' }));
    await page.route('**/missing', (route) => route.fulfill({ body: 'once' }), { times: 1 });
    await page.route('**/*', (route) => route.fallback());
    const get = () => page.evaluate(async () => (await fetch('/missing')).text());
    const answers = [await get(), await get()];
    await page.context().unrouteAll();
    return [...answers, await get()];
  },
  routeWebSocket: async ({ page }) => {
    await page.routeWebSocket(/socket/, (socket) => socket.onMessage((message) => socket.send(`${message} back`)));
    await page.reload();
    return page.evaluate(() => {
      const socket = new WebSocket(`ws://${location.host}/socket`);
      socket.onopen = () => socket.send('There and');
      return new Promise((resolve) => (socket.onmessage = ({ data }) => resolve(data)));
    });
  },

  'page.request shares cookies': async ({ page, site }) => {
    await page.request.get(`${site}/set-cookie`);
    const response = await page.request.get(`${site}/echo`, { params: { q: 'a b&c' }, headers: { 'x-test': '1' } });
    return [await response.json(), response.headers()['content-type'], await page.evaluate(() => document.cookie)];
  },
  'page.request bodies': async ({ page, site }) => {
    const bodies = [
      { data: { a: 'é' } },
      { data: 'text' },
      { data: Buffer.from('bytes') },
      { form: { a: 'x y' } },
      { params: new URLSearchParams('a=1&a=2') },
    ];
    return Promise.all(bodies.map(async (body) => (await page.request.post(`${site}/echo`, body)).json()));
  },
  'page.request multipart from a stream': async ({ page, site, fs, folder }) => {
    fs.writeFileSync(`${folder}/part.txt`, 'Part');
    return (
      await page.request.post(`${site}/echo`, {
        multipart: { field: 'x', file: fs.createReadStream(`${folder}/part.txt`) },
      })
    ).json();
  },
  'page.request failures': async ({ page, site, failure }) => [
    await failure(page.request.get(`${site}/missing`, { failOnStatusCode: true })),
    await failure(page.request.get(`${site}/hang`, { timeout: 200 })),
    (await page.request.get(`${site}/redirect`, { maxRedirects: 0 })).status(),
  ],
  cookies: async ({ page, site }) => {
    const context = page.context();
    await context.addCookies(['a1', 'a2', 'b', 'c'].map((name) => ({ name, value: '1', url: site })));
    await context.clearCookies({ name: /^a/ });
    await context.clearCookies({ name: 'c' });
    return context.cookies();
  },
  storageState: async ({ page, fs, folder }) => {
    await page.evaluate(() => localStorage.setItem('key', 'value'));
    return [
      await page.context().storageState({ path: `${folder}/state.json` }),
      JSON.parse(fs.readFileSync(`${folder}/state.json`, 'utf8')),
    ];
  },
  'extra headers and HTTP credentials': async ({ page, site }) => {
    await page.setExtraHTTPHeaders({ 'x-test': 'extra' });
    await page.context().setHTTPCredentials({ username: 'a', password: 'b' });
    return [await (await page.goto(`${site}/echo`)).json(), await (await page.goto(`${site}/protected`)).text()];
  },
  emulation: async ({ page }) => {
    await page.setViewportSize({ width: 400, height: 300 });
    await page.emulateMedia({ colorScheme: 'dark' });
    await page.clock.setFixedTime(new Date('2026-01-05'));
    await page.context().setOffline(true);
    return [
      page.viewportSize(),
      await page.evaluate(() => [
        innerWidth,
        matchMedia('(prefers-color-scheme: dark)').matches,
        Date.now(),
        navigator.onLine,
      ]),
    ];
  },

  'a timeout, with its call log': async ({ page }) =>
    page.click('#none', { timeout: 500 }).catch((error) => [error.name, error.message, error instanceof Error]),
  'a default timeout': async ({ page, failure }) => {
    page.setDefaultTimeout(150);
    return [await failure(page.locator('#none').innerText()), await failure(page.waitForEvent('popup'))];
  },
  'a strict mode violation': async ({ page }) =>
    page
      .locator('li')
      .click()
      .catch((error) => error.message),
  'an error in evaluate': async ({ page, failure }) => [
    await failure(page.evaluate(() => Promise.reject(new RangeError('Out')))),
    await failure(page.locator('h1').evaluate((h1) => h1.missing())),
    await failure(page.evaluate('(')),
  ],
  'errors from calls within calls': async ({ page, failure }) => [
    await failure(page.locator('#none').screenshot({ timeout: 150 })),
    await failure(page.locator('#none').boundingBox({ timeout: 150 })),
    await failure(page.setInputFiles('h1', { name: 'a', mimeType: 'a/b', buffer: Buffer.alloc(1) })),
    await failure(page.waitForResponse('**/never', { timeout: 150 })),
    await failure(page.waitForNavigation({ timeout: 150 })),
  ],
  'bad arguments': async ({ page, failure }) => [
    await failure(page.fill('#name', 7)),
    await failure(page.click('li[')),
    await failure(page.fill('h1', 'x')),
  ],
  'a predicate that throws': async ({ page, failure }) => {
    const failed = failure(page.waitForEvent('load', () => Promise.reject(new Error('No'))));
    await page.reload();
    return failed;
  },
  'a site that refuses the connection': async ({ page, closed, failure }) => failure(page.goto(closed)),
  'a site that hangs': async ({ page, site, failure }) => failure(page.goto(`${site}/hang`, { timeout: 200 })),
  'an aborted call': async ({ page, failure }) => failure(page.click('#none', { signal: AbortSignal.timeout(100) })),
};
