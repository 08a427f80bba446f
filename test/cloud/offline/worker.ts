// One of Lambda's execution environments: a function's deployed files under AWS's own runtime client.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { listen } from '../../sites/server.ts';
import { descendantsOf, signal } from '../../support/processes.ts';
import { offlineEnvironment } from './environment.ts';
import { cache } from '../../support/programs.ts';
import { runtimeClient } from './install.ts';

// Node saves its cache of compiled code on exit, and a worker is always killed.
const saveCompiledCode =
  "data:text/javascript,import m from 'node:module'; setInterval(m.flushCompileCache, 2000).unref()";

/** Lambda's Node runtime sizes V8's heap from the function's memory, with flags that NODE_OPTIONS cannot override. */
function flagsFor(megabytes) {
  const young = Math.floor(megabytes / 10);
  return ['--expose-gc', `--max-semi-space-size=${young >> 1}`, `--max-old-space-size=${megabytes - young}`];
}

export class Worker {
  id = randomUUID();
  /** The payload that it is working on. */
  event;
  isDead = false;
  /** Its `/tmp`. */
  tmp;
  #invocation;
  #askedForNext = Promise.withResolvers();
  #child;

  /** `config` is the function's, as Lambda's API describes it. */
  constructor(config) {
    this.config = config;
  }

  get pid() {
    return this.#child.pid;
  }

  /** One that `isCold` has no Chromium unpacked and no code compiled, as on Lambda. */
  async start({ folder, url, isCold = false }) {
    const { FunctionName, Folder, Handler, Role, MemorySize, Environment } = this.config;
    // The runtime client silently loses a reply that crosses the end of an idle connection.
    const runtimeApi = await listen((request, response) => this.#serve(request, response), 0, { keepAliveTimeout: 0 });
    // Chromium takes seconds to unpack, so the environments share one copy.
    const tmp = (this.tmp = fs.mkdtempSync(path.join(folder, 'tmp-')));
    if (!isCold) fs.symlinkSync(cache, path.join(tmp, 'stepwright'));
    const log = fs.openSync(path.join(folder, `${FunctionName}.log`), 'a');
    this.#child = spawn(
      process.execPath,
      [...flagsFor(MemorySize), '--import', saveCompiledCode, runtimeClient, Handler],
      {
        cwd: Folder,
        stdio: ['ignore', log, log],
        detached: true,
        env: {
          ...Environment?.Variables,
          ...offlineEnvironment(url, Role.split('/').at(-1)),
          AWS_SESSION_TOKEN: this.id,
          AWS_LAMBDA_RUNTIME_API: runtimeApi.host,
          AWS_LAMBDA_FUNCTION_NAME: FunctionName,
          AWS_LAMBDA_FUNCTION_VERSION: '$LATEST',
          AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(MemorySize),
          AWS_LAMBDA_LOG_GROUP_NAME: FunctionName,
          AWS_LAMBDA_LOG_STREAM_NAME: this.id,
          LAMBDA_TASK_ROOT: Folder,
          _HANDLER: Handler,
          TMPDIR: tmp,
          TZ: 'UTC',
          NODE_COMPILE_CACHE: isCold ? undefined : path.join(folder, 'compiled'),
        },
      },
    );
    fs.closeSync(log);
    this.#child.on('exit', (code, signalName) => {
      this.#die('Runtime.ExitError', `Runtime exited with ${signalName ?? code}`);
      void runtimeApi.close();
    });
  }

  /** Resolves with `{ failed, payload }`. */
  async invoke(event, timeoutMs) {
    this.event = event;
    const { promise } = (this.#invocation = Promise.withResolvers());
    const timer = setTimeout(() => this.#die('Sandbox.Timedout', 'Task timed out'), timeoutMs);
    const headers = {
      'content-type': 'application/json',
      'lambda-runtime-aws-request-id': randomUUID(),
      'lambda-runtime-deadline-ms': Date.now() + timeoutMs,
      'lambda-runtime-invoked-function-arn': this.config.FunctionArn,
    };
    this.#child.kill('SIGCONT');
    void this.#askedForNext.promise.then((response) => {
      this.#askedForNext = Promise.withResolvers();
      response.writeHead(200, headers).end(JSON.stringify(event));
    });
    const outcome = await promise;
    clearTimeout(timer);
    this.event = undefined;
    return outcome;
  }

  pause() {
    this.#signalAll('SIGSTOP');
  }

  unpause() {
    this.#signalAll('SIGCONT');
  }

  kill() {
    this.#die('Runtime.ExitError', 'Runtime exited with SIGKILL');
  }

  #serve({ path: route, body }, response) {
    if (route.endsWith('/next')) {
      this.#askedForNext.resolve(response);
      // Lambda freezes an environment between two invocations.
      if (!this.event) this.#child.kill('SIGSTOP');
    } else {
      response.writeHead(202, { 'content-type': 'application/json' }).end('{}');
      this.#invocation.resolve({ failed: route.endsWith('/error'), payload: JSON.parse(body || 'null') });
    }
  }

  #die(errorType, errorMessage) {
    this.#signalAll('SIGKILL');
    this.isDead = true;
    this.#invocation?.resolve({ failed: true, payload: { errorType, errorMessage } });
  }

  #signalAll(name) {
    if (!this.#child || this.isDead) return;
    for (const { pid } of [this.#child, ...descendantsOf(this.#child.pid)]) signal(pid, name);
  }
}
