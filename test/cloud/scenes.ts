// A site at which a test can hold a script in the middle of its step, and workflows that visit it.
import { serve } from '../support/site.ts';
import { output, taking, to } from '../support/workflows.ts';

/** Each scene is one run's own corner of the site. */
export async function startScenes() {
  const scenes = new Map();
  const site = await serve({
    '/': async ({ url: { searchParams } }) => {
      const [scene, stop] = [scenes.get(searchParams.get('scene')), searchParams.get('at')];
      scene.visits.push(stop);
      scene.signal(`${stop} reached`).resolve();
      if (scene.held.includes(stop)) await scene.signal(`${stop} released`).promise;
      return `<h1>${stop}</h1><input>`;
    },
  });

  /** A request for one of the stops `held` gets no answer until it is released. */
  function scene(...held) {
    const [id, signals] = [String(scenes.size), {}];
    const signal = (name) => (signals[name] ??= Promise.withResolvers());
    scenes.set(id, {
      held,
      signal,
      visits: [],
      inputs: { at: `${site.url}/?scene=${id}&at=` },
      reached: (stop) => signal(`${stop} reached`).promise,
      release: (stop) => signal(`${stop} released`).resolve(),
    });
    return scenes.get(id);
  }
  return { ...site, scene };
}

/** A node whose script gets the scene's address as `args.at`. */
export const node = (run, next, more = {}) => ({ run, inputs: taking('at'), transitions: to(next), ...more });

export const visiting = (stop, next, more) =>
  node(
    `module.exports = async ({ page, args }) => void (await page.goto(args.at + '${stop}', { timeout: 0 }));`,
    next,
    more,
  );

export const oneStop = { nodes: { first: visiting('first', 'done'), done: output } };
export const twoStops = {
  nodes: { first: visiting('first', 'second'), second: visiting('second', 'done'), done: output },
};

export const typing = {
  nodes: {
    type: node(async ({ page, args }) => {
      await page.goto(args.at + 'form');
      await page.fill('input', 'Zoë');
    }, 'read'),
    read: node(async ({ page }) => ({ typed: await page.inputValue('input') }), 'done'),
    done: output,
  },
};
