/** Where the panes lie on the canvas. */
import type { Box, Size } from "./geometry.ts";
import { shownPanes, type View } from "./view.ts";

const GAP = 4;

export interface Place {
  /** Into the view's panes. */
  readonly index: number;
  /** What the camera looks through. All ports have one size, so that all panes show the same pixels. */
  readonly port: Box;
  /** The part of the port that this pane fills. */
  readonly clip: Box;
}

export function arrange(view: View, { width, height }: Size): Place[] {
  const shown = shownPanes(view), whole = { x: 0, y: 0, width, height };
  if (view.layout === "split") {
    const cut = Math.round(width * view.split);
    const clips = [{ ...whole, width: cut }, { ...whole, x: cut, width: width - cut }];
    return clips.map((clip, index) => ({ index, port: whole, clip }));
  }
  const columns = shown.length === 4 ? 2 : width > height ? shown.length : 1;
  const share = (length: number, count: number) => Math.max(1, Math.floor((length + GAP) / count) - GAP);
  const size = { width: share(width, columns), height: share(height, shown.length / columns) };
  return shown.map((index, turn) => {
    const x = (turn % columns) * (size.width + GAP), y = Math.floor(turn / columns) * (size.height + GAP);
    return { index, port: { x, y, ...size }, clip: { x, y, ...size } };
  });
}
