// A check for robots. Its answer is only in the pixels of a picture, and moves after every try.
import { randomInt } from 'node:crypto';
import * as pages from './pages.ts';

const [columns, rows, cell, radius] = [5, 2, 96, 34];
const [width, height] = [columns * cell, rows * cell];
const [red, blue, paper] = [
  [220, 30, 30],
  [40, 90, 200],
  [235, 235, 225],
];

export function picturePuzzle(settings) {
  let answer = randomInt(columns * rows);
  const cellAt = (x, y) => Math.floor(y / cell) * columns + Math.floor(x / cell);
  const colourAt = (x, y) => {
    const isInDisc = Math.hypot((x % cell) - cell / 2, (y % cell) - cell / 2) < radius;
    return !isInDisc ? paper : cellAt(x, y) === answer ? red : blue;
  };

  return ({ method, path, fields }) => {
    if (path === '/puzzle.bmp')
      return { headers: { 'content-type': 'image/bmp', 'cache-control': 'no-store' }, body: bitmap(colourAt) };
    if (method !== 'POST') return { html: pages.puzzle(width, height) };
    const isRight = path === '/puzzle' && cellAt(Number(fields.x), Number(fields.y)) === answer;
    answer = randomInt(columns * rows);
    settings.hasPuzzle = !isRight;
    return isRight ? { to: '/login' } : { html: pages.puzzle(width, height, 'That was not it. Try again.') };
  };
}

/** A BMP with 24 bits for each pixel. Its rows go from the bottom up, and each pixel is blue, green and red. */
function bitmap(colourAt) {
  const headerBytes = 26;
  const file = Buffer.alloc(headerBytes + width * height * 3);
  file.write('BM');
  [file.length, 0, headerBytes, 12].forEach((value, at) => file.writeUInt32LE(value, 2 + 4 * at));
  [width, height, 1, 24].forEach((value, at) => file.writeUInt16LE(value, 18 + 2 * at));
  for (let at = 0; at < width * height; at++)
    file.set(colourAt(at % width, height - 1 - Math.floor(at / width)).toReversed(), headerBytes + 3 * at);
  return file;
}
