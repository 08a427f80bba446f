import { useEffect, useRef, type ReactNode } from 'react';

/** Draws a JPEG or a PNG from base64. A canvas needs no data: address, which the console's policy forbids. */
export function Picture({ base64, label }: { base64: string; label: string }): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const drawn = useRef(Promise.resolve());
  useEffect(() => {
    const draw = async (): Promise<void> => {
      const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
      const bitmap = await createImageBitmap(new Blob([bytes]));
      if (canvas.current) Object.assign(canvas.current, { width: bitmap.width, height: bitmap.height });
      canvas.current?.getContext('2d')?.drawImage(bitmap, 0, 0);
      bitmap.close();
    };
    // Pictures are drawn in order, though a small one decodes sooner than a large one.
    drawn.current = drawn.current.then(draw).catch(reportError);
  }, [base64]);
  return <canvas ref={canvas} role="img" aria-label={label} />;
}
