/** The canvas: one of its pixels is one of the screen's, and it comes back from a lost context. */
import { Renderer } from "./renderer.ts";
import type { Tiles } from "./tiles.ts";

export class Surface {
  /** None while the context is lost. */
  renderer?: Renderer;

  /** The canvas fills its parent. `redraw` is called whenever what was drawn is gone. */
  constructor(readonly canvas: HTMLCanvasElement, gl: WebGL2RenderingContext, tiles: Tiles, redraw: () => void) {
    this.renderer = new Renderer(gl, tiles);
    canvas.addEventListener("webglcontextlost", (event) => {
      event.preventDefault(); // or it is never restored
      this.renderer = undefined;
      redraw();
    });
    canvas.addEventListener("webglcontextrestored", () => {
      this.renderer = new Renderer(gl, tiles);
      redraw();
    });
    new ResizeObserver(redraw).observe(canvas.parentElement!);
    // A window that moves to another screen keeps its size.
    const watchDensity = () => {
      redraw();
      matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", watchDensity, { once: true });
    };
    queueMicrotask(watchDensity);
  }

  /** Says whether the size changed, which empties the canvas. */
  fit(): boolean {
    const { canvas } = this, room = canvas.parentElement!.getBoundingClientRect();
    const width = Math.max(1, Math.floor(room.width * devicePixelRatio));
    const height = Math.max(1, Math.floor(room.height * devicePixelRatio));
    // Stretched by even a fraction of a pixel, the canvas would be smoothed.
    Object.assign(canvas.style, { width: cssPixels(width), height: cssPixels(height) });
    if (canvas.width === width && canvas.height === height) return false;
    Object.assign(canvas, { width, height });
    return true;
  }
}

export function contextOf(canvas: HTMLCanvasElement): WebGL2RenderingContext | null {
  // The buffer is kept so that it can be saved as a picture.
  return canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false, preserveDrawingBuffer: true });
}

export function cssPixels(canvasPixels: number): string {
  return `${canvasPixels / devicePixelRatio}px`;
}
