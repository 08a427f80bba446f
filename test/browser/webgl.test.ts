import { expect, test } from 'vitest';
import { valueOf } from '../support/engine.ts';

test('the packaged Chromium draws with WebGL', async () => {
  const run = ({ page }) =>
    page.evaluate(() => {
      const gl = document.createElement('canvas').getContext('webgl2');
      gl.clearColor(1, 0, 0, 1);
      gl.clear(gl.COLOR_BUFFER_BIT);
      const pixel = new Uint8Array(4);
      gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
      return [...pixel];
    });
  expect(await valueOf(run, { ownChromium: true })).toEqual([255, 0, 0, 255]);
});
