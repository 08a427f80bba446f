// Finds text that no font can draw. A script reads such text well, but pictures and PDFs of the page lack it.
import type { Page } from 'playwright-core';
import { within } from '../../core/async.ts';
import { ignore } from '../../core/errors.ts';
import { evaluateAside } from '../../playwright/host/page.ts';

const [maxFrames, checkMs] = [10, 2000];

/** Runs in the page. Returns a few characters that are drawn as the font's sign for "no such character". */
function undrawnCharacters(): string {
  // Every font has Latin. Icon fonts use private characters, which no installed font would draw either.
  const beyondLatin = /[[\p{L}\p{N}\p{P}\p{S}]--[\0-\u024f\p{Default_Ignorable_Code_Point}]]/gv;
  const root = document.body as HTMLElement | null;
  if (!root || document.fonts.status === 'loading' || root.textContent.search(beyondLatin) < 0) return '';
  const canvas = new OffscreenCanvas(1, 1).getContext('2d');
  const shapeOf = (character: string): string => {
    const size = canvas?.measureText(character);
    return [size?.width, size?.actualBoundingBoxRight, size?.actualBoundingBoxAscent].join();
  };
  const [tried, undrawn] = [new Set<string>(), new Set<string>()];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const endsAt = performance.now() + 50;
  for (let node; (node = walker.nextNode()) && undrawn.size < 5 && performance.now() < endsAt;) {
    const characters = node.nodeValue?.match(beyondLatin);
    if (!canvas || !characters || !node.parentElement?.checkVisibility()) continue;
    // Pages park menus far to the left or above.
    const { right, bottom } = node.parentElement.getBoundingClientRect();
    if (right + scrollX < 0 || bottom + scrollY < 0) continue;
    const { fontFamily } = getComputedStyle(node.parentElement);
    canvas.font = `100px ${fontFamily}`;
    for (const character of characters.slice(0, 200)) {
      if (tried.has(character + fontFamily)) continue;
      tried.add(character + fontFamily);
      if (shapeOf(character) === shapeOf('\u{10fffd}')) undrawn.add(character);
    }
  }
  return [...undrawn].slice(0, 5).join(' ');
}

export class MissingGlyphs {
  readonly #onFound: (characters: string) => Promise<void>;
  #checks: Promise<unknown> = Promise.resolve();
  #hasFound = false;

  constructor(onFound: (characters: string) => Promise<void>) {
    this.#onFound = onFound;
  }

  /** Nothing has to wait for this, so it adds no time to a step. */
  check(page: Page): void {
    if (this.#hasFound) return;
    const frames = page.frames().slice(0, maxFrames);
    const checks = frames.map(async (frame) => {
      const found = await within(checkMs, evaluateAside(frame, undrawnCharacters));
      if (!found || this.#hasFound) return;
      this.#hasFound = true;
      await this.#onFound(found);
    });
    this.#checks = Promise.allSettled([this.#checks, ...checks]).then(ignore);
  }

  async settled(): Promise<void> {
    await this.#checks;
  }
}
