// A person at the console, who knows a run's page only by its picture.

export function operatorAt(page) {
  const picture = page.getByRole('img', { name: "The run's page" });
  const moveTo = async ({ x, y }, options?) => {
    await picture.scrollIntoViewIfNeeded();
    const [box, width] = [await picture.boundingBox(), await picture.evaluate((canvas) => canvas.width)];
    await page.mouse.move(box.x + (x * box.width) / width, box.y + (y * box.width) / width, options);
  };
  return {
    picture,
    moveTo,
    async click(point) {
      await moveTo(point);
      await page.mouse.down();
      await page.mouse.up();
    },
    /** Waits for a patch of this colour, and gives its middle in the pixels of the run's page. */
    async find(colour) {
      await picture.waitFor();
      return (await page.waitForFunction(middleOf, colour, { polling: 100 })).jsonValue();
    },
  };
}

/** Runs in the console. A JPEG keeps colours only roughly. */
function middleOf(colour) {
  const canvas = document.querySelector('.viewport canvas');
  const { data = [], width } = canvas?.getContext('2d').getImageData(0, 0, canvas.width, canvas.height) ?? {};
  let [x, y, count] = [0, 0, 0];
  for (let at = 0; at < data.length / 4; at += 3) {
    if (colour.every((value, part) => Math.abs(data[4 * at + part] - value) < 30))
      [x, y, count] = [x + (at % width), y + Math.floor(at / width), count + 1];
  }
  return count > 200 && { x: x / count, y: y / count };
}
