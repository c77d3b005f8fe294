/** Which tiles of a layer a view needs. Level `n` has one pixel for a square of 2^n of the frame's. */
import { type Box, intersection, middle } from "./geometry.ts";
import type { Manifest } from "./manifest.ts";

/** A level is enlarged by a quarter at most, which is not seen, and saves up to three quarters of the bytes. */
const LEVEL_BIAS = 0.3;

export interface Cell {
  readonly level: number;
  readonly row: number;
  readonly column: number;
  /** In the level's own pixels. */
  readonly box: Box;
}

export function levelFor(zoom: number, { levels }: Manifest): number {
  return Math.min(Math.max(0, Math.floor(LEVEL_BIAS - Math.log2(zoom))), levels - 1);
}

export function wholeLevel({ width, height }: Manifest, level = 0): Box {
  return { x: 0, y: 0, width: Math.ceil(width / 2 ** level), height: Math.ceil(height / 2 ** level) };
}

/** The cells that touch a box within the frame, from its middle outwards. */
export function cellsOver(box: Box, level: number, manifest: Manifest): Cell[] {
  const side = manifest.tile_size, span = side * 2 ** level, cells: Cell[] = [];
  for (let row = Math.floor(box.y / span); row * span < box.y + box.height; row++) {
    for (let column = Math.floor(box.x / span); column * span < box.x + box.width; column++) {
      const square = { x: column * side, y: row * side, width: side, height: side };
      cells.push({ level, row, column, box: intersection(square, wholeLevel(manifest, level))! });
    }
  }
  const { x, y } = middle(box);
  const distance = ({ row, column }: Cell) => Math.hypot((column + 0.5) * span - x, (row + 0.5) * span - y);
  return cells.sort((one, other) => distance(one) - distance(other));
}

/** The box widened to whole tiles, so that small moves ask the site the same question. */
export function onGrid({ x, y, width, height }: Box, level: number, manifest: Manifest): Box {
  const span = manifest.tile_size * 2 ** level;
  const left = Math.floor(x / span) * span, top = Math.floor(y / span) * span;
  const right = Math.ceil((x + width) / span) * span, bottom = Math.ceil((y + height) / span) * span;
  return intersection({ x: left, y: top, width: right - left, height: bottom - top }, wholeLevel(manifest))!;
}
