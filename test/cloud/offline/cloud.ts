// An AWS account on a loopback port. This front checks permissions, plays Lambda and EventBridge, and leaves the rest to moto.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { TestClock } from '../../support/clock.ts';
import { readCall, refusal } from './calls.ts';
import { EventBridge } from './event-bridge.ts';
import { EventSources, executionEvent } from './event-sources.ts';
import { accessControl } from './iam.ts';
import { Lambda } from './lambda.ts';
import { Mappings } from './mappings.ts';
import { startMoto } from './moto.ts';

export async function startCloud(port = 0) {
  const server = http.createServer({ requestTimeout: 0, keepAliveTimeout: 0 });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'sw-cloud-'));
  const moto = await startMoto(folder, url).catch((error) => {
    server.close();
    throw error;
  });
  const clock = new TestClock();
  const lambda = new Lambda({ folder, url }, clock);
  const mappings = new Mappings(url, lambda);
  const interceptors = new Set();
  const denied = [];
  let denialOf = accessControl({ policies: {}, stacks: {} });
  let learning = Promise.resolve();
  const sources = new EventSources(moto);
  const events = new EventBridge({ clock, lambda, denied, denialOf: (call) => denialOf(call) });
  /** For moto, and for tests in other processes. Neither is a call to AWS. */
  const ownRoutes = {
    '/_execution': (detail) => events.publish(executionEvent(detail)),
    '/_skip': ({ ms }) => events.skip(ms),
  };

  async function learnWhatIsDeployed() {
    const deployed = await moto.deployed();
    lambda.deploy(deployed);
    denialOf = accessControl(deployed);
    for (const service of [mappings, sources, events]) service.deploy(deployed);
  }

  async function answer(call) {
    await learning;
    const denial = await denialOf(call);
    if (denial) {
      denied.push(denial);
      return refusal(call, 403, 'AccessDenied', denial);
    }
    const reply = (await lambda.answer(call)) ?? (await moto.answer(call));
    if (call.action === 'SendMessage') mappings.look();
    for (const event of await sources.eventsOf(call, reply)) events.publish(event);
    if (/^((Create|Update|Delete)Stack|ExecuteChangeSet)$/.test(call.action)) await (learning = learnWhatIsDeployed());
    return reply;
  }

  server.on('request', async (request, response) => {
    try {
      const own = ownRoutes[request.url];
      if (own) return void response.end(JSON.stringify(await own(await json(request))));
      const call = await readCall(request);
      call.worker = lambda.workers.find(({ id }) => id === request.headers['x-amz-security-token']);
      const pass = [...interceptors].reduce(
        (next, intercept) => () => intercept(call, next),
        () => answer(call),
      );
      const { status, headers, body, breaksOff } = await pass();
      response.writeHead(status, headers);
      if (breaksOff) response.write(body.subarray(0, body.length / 2), () => response.destroy());
      else response.end(body);
    } catch (error) {
      fs.appendFile(path.join(folder, 'front.log'), `${error.stack}\n`, () => response.destroy());
    }
  });

  function stop() {
    process.off('exit', stop);
    mappings.stop();
    events.stop();
    lambda.stop();
    moto.stop();
    server.close().closeAllConnections();
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  }
  process.on('exit', stop);

  return {
    url,
    /** Holds the logs of moto and of each function. */
    folder,
    lambda,
    events,
    denied,
    deployed: moto.deployed,
    /** `interceptor(call, pass)` gives each call's reply. If it throws, the connection breaks. Returns its undoing. */
    intercept(interceptor) {
      interceptors.add(interceptor);
      return () => void interceptors.delete(interceptor);
    },
    stop,
  };
}
