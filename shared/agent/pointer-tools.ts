// The tools with which the model uses the mouse.
import { within } from '../core/async.ts';
import { ignore } from '../core/errors.ts';
import type { PageTools } from './page-tools.ts';
import { place } from './places.ts';
import { isButton, type Spot } from './spots.ts';
import { defineTool, type Tool } from './tool.ts';

/** Many pages begin a drag only after several moves. */
export const dragSteps = 10;

export function pointerTools(pageTools: PageTools): Tool[] {
  const pointing = (
    tool: 'click' | 'double_click' | 'right_click' | 'hover',
    description: string,
    work: (spot: Spot) => Promise<void>,
  ): Tool =>
    defineTool(tool, description, place, async (where) => {
      const spot = await pageTools.locate(where);
      if (tool === 'double_click' && (await isButton(spot)))
        throw new Error('This is a button or a link, and a double click could submit twice. Use click.');
      return pageTools.perform({ tool, ...spot.target }, () => work(spot));
    });

  return [
    pointing('click', 'Clicks an element or a point. It also ticks a checkbox or a radio button.', ({ element, aim }) =>
      element.click(aim),
    ),
    pointing('double_click', 'Double-clicks, such as a row that opens so.', ({ element, aim }) =>
      element.dblclick(aim),
    ),
    pointing('right_click', "Right-clicks, which opens the page's own context menu.", ({ element, aim }) =>
      element.click({ ...aim, button: 'right' }),
    ),
    pointing('hover', 'Moves the pointer over something, such as a menu that opens so.', ({ element, aim }) =>
      element.hover(aim),
    ),
    defineTool(
      'drag',
      'Drags from one element or point to another.',
      { ...place, toRef: place.ref, toText: place.text, toX: place.x, toY: place.y },
      async ({ toRef, toText, toX, toY, ...where }) => {
        const from = await pageTools.locate(where);
        const onto = await pageTools.locate({ ref: toRef, text: toText, x: toX, y: toY });
        return pageTools.perform({ tool: 'drag', ...from.target, onto: onto.target }, () => drag(from, onto));
      },
    ),
  ];
}

async function drag(from: Spot, onto: Spot): Promise<void> {
  const page = from.element.page();
  // Dragging selected text would copy it, and that could be a part of a credential.
  const frames = page.frames().filter((frame) => frame.url() !== '');
  await within(10_000, Promise.all(frames.map((frame) => frame.evaluate(unselect))));
  try {
    await from.element.dragTo(onto.element, {
      sourcePosition: from.aim?.position,
      targetPosition: onto.aim?.position,
      force: (from.aim ?? onto.aim)?.force,
      steps: dragSteps,
    });
  } catch (error) {
    // With the button still down, the next click would drop the element wherever that is.
    await page.mouse.up({ clickCount: 0 }).catch(ignore);
    throw error;
  }
}

/** Runs in the page. Removing the ranges would leave the selection inside a field as it is. */
function unselect(): void {
  getSelection()?.collapse(document.documentElement);
}
